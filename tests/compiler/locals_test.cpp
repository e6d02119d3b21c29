// Local arrays end up where they should: in variables, in shared memory, or in bounded scratch.
#include <gmock/gmock.h>

#include "analysis/typical.hpp"
#include "frontend/frontend.hpp"
#include "schedule/schedule.hpp"
#include "support/files.hpp"

namespace pp::compiler {
namespace {

constexpr Target kGpu = {.compute_units = 128,
                         .lanes_per_unit = 2048,
                         .shuffle_width = 32,
                         .max_group_size = 1024,
                         .shared_bytes = 48 << 10};

// Of the function's first parallel loop.
Nest nest_of(const std::string& cases, const std::string& function) {
  SourceFile file({.path = test::source_dir() / "tests/language/cases" / cases});
  const Program program = outline(file.lower(function), PP_FP_EXACT);
  const auto loop =
      std::ranges::find_if(program.loops, [](const Loop& one) { return one.parallel.has_value(); });
  const Loop& found = program.loops.at(loop - program.loops.begin());
  return make_nest(found, *found.parallel, no_sharing(found), PP_FP_EXACT);
}

Decision decide(const Nest& nest, const Target& target, int64_t extent = kTypicalExtent) {
  const Arguments arguments = typical_arguments(nest, extent);
  return choose({nest, arguments, find_facts(nest, arguments), target});
}

TEST(Locals, SmallArraysAndTablesLeaveOnlyTheArguments) {
  const std::pair<const char*, size_t> functions[] = {
      {"lattice", 3}, {"eliminate_blocks", 2}, {"merged_moments", 3}};
  for (const auto& [function, arrays] : functions) {
    const Nest nest = nest_of("locals.c", function);
    EXPECT_FALSE(nest.has_private_arrays()) << function;
    EXPECT_EQ(nest.arrays.size(), arrays) << function;
    EXPECT_EQ(nest.loops.size(), 1) << function;
  }
}

TEST(Locals, MembersThatAreOnlyReadAreConstant) {
  for (const Array& array : nest_of("locals.c", "update_members").arrays) {
    const std::string& name = array.pointer->name;
    EXPECT_THAT(name, testing::AnyOf("p.x", "p.id", "p.mass", "p.alive"));
    EXPECT_EQ(array.is_constant, name == "p.x" || name == "p.id") << name;
    EXPECT_FALSE(array.pointer->is_punned) << name;
  }
}

TEST(Locals, AGangIsAGroupWithItsTilesInSharedMemory) {
  const Nest nest = nest_of("gangs.c", "tiled_product");
  const Choice choice = decide(nest, kGpu).choice;
  EXPECT_EQ(choice.strategy, Strategy::Rows);
  EXPECT_EQ(choice.mapping, (Mapping{.group_size = 64, .lanes = 64}));
  EXPECT_EQ(choice.vector_loops.size(), 8);
  const std::vector<LocalArray> locals = make_schedule(nest, choice).locals;
  EXPECT_EQ(std::ranges::count(locals, true, &LocalArray::is_shared), 3);

  Target cramped = kGpu;
  cramped.shared_bytes = 512;
  EXPECT_EQ(decide(nest, cramped).choice.strategy, Strategy::Points);
}

TEST(Locals, ScratchIsBounded) {
  const Nest nest = nest_of("locals.c", "edit_distances");
  constexpr int64_t kLength = 1 << 20;
  const auto [choice, geometry] = decide(nest, kGpu, kLength);
  const Mapping& mapping = choice.mapping;
  const int owners = mapping.group_size / (choice.strategy == Strategy::Rows ? mapping.lanes : 1);
  EXPECT_LE(geometry.workers * owners * 2 * kLength * size_of(Type::I32), 256 << 20);
  EXPECT_THAT([&] { decide(nest, kGpu, 64 * kLength); },
              testing::ThrowsMessage<SourceError>(testing::HasSubstr("the limit is 256")));
}

}  // namespace
}  // namespace pp::compiler
