// The language cases in blocks.c take the CPU schedules that they are meant to test.
#include <gmock/gmock.h>

#include <map>

#include "frontend/frontend.hpp"
#include "schedule/describe.hpp"
#include "support/files.hpp"

namespace pp::compiler {
namespace {

using testing::HasSubstr;
using testing::StartsWith;

constexpr Target kCpu = {.is_cpu = true, .compute_units = 16, .cache_bytes = 32 << 20};

struct Chosen {
  Choice choice;
  std::string name;
  std::string description;
};

Chosen choose_for(const std::string& function, const std::map<std::string, int64_t>& scalars) {
  SourceFile file({.path = test::source_dir() / "tests/language/cases/blocks.c"});
  const Program program = outline(file.lower(function), PP_FP_EXACT);
  const Loop& loop = program.loops.at(0);
  const Nest nest = make_nest(loop, loop.parallel.value(), no_sharing(loop), PP_FP_EXACT);
  Arguments arguments;
  for (const Variable& input : nest.shape_inputs) {
    arguments.scalars[input.get()].i = scalars.at(input->name);
  }
  arguments.arrays.assign(nest.arrays.size(), {0, 0, 1 << 24, 64});
  const Choice choice = choose({nest, arguments, find_facts(nest, arguments), kCpu}).choice;
  return {choice, name_choice(choice), describe_choice(nest, choice)};
}

TEST(CpuChoice, AContractionIsPackedUnlessItIsTiny) {
  for (const char* function : {"plain_product", "batched_transposed_product", "guarded_rank_update",
                               "min_plus_with_witness"}) {
    EXPECT_THAT(choose_for(function, {{"s", 3}, {"n", 37}, {"m", 45}, {"p", 263}}).description,
                HasSubstr("packed operands"))
        << function;
  }
  EXPECT_THAT(choose_for("plain_product", {{"n", 16}, {"m", 16}, {"p", 16}}).name,
              StartsWith("ranges"));
}

TEST(CpuChoice, OneVariantServesProductsOfAnySize) {
  EXPECT_EQ(choose_for("plain_product", {{"n", 71}, {"m", 603}, {"p", 301}}).name,
            choose_for("plain_product", {{"n", 4096}, {"m", 4096}, {"p", 4096}}).name);
}

TEST(CpuChoice, ATransposeReadsThroughABufferAndStoresAlongItsLanes) {
  const Chosen copy = choose_for("transposed_copy", {{"n", 2101}, {"m", 2103}});
  EXPECT_THAT(copy.description, HasSubstr("cache blocks of 'j' by 'i'; SIMD along 'i'; streaming"));
  EXPECT_EQ(copy.choice.tiling.staging.size(), 1);
  // Of its two crossing loads, one is conditional.
  EXPECT_EQ(choose_for("count_asymmetries", {{"s", 2}, {"n", 301}}).choice.tiling.staging.size(),
            1);
}

TEST(CpuChoice, StoresStreamOnlyIfTheirVectorsStartTogether) {
  EXPECT_EQ(choose_for("streamed_stencil", {{"h", 1801}, {"w", 1803}}).choice.streams.size(), 1);
  EXPECT_EQ(choose_for("streamed_stencil", {{"h", 1801}, {"w", 1808}}).choice.streams.size(), 3);
}

TEST(CpuChoice, ShortStripsServeLoopsThatReuseWhatTheyRead) {
  EXPECT_EQ(choose_for("bordered_convolution", {{"h", 5}, {"w", 141}, {"r", 2}}).name,
            "ranges-w64-simd");
  EXPECT_EQ(choose_for("loops_that_end_apart", {{"n", 211}, {"limit", 40}}).name,
            "ranges-w32-simd");
  const auto gathers = [](int64_t features) {
    return choose_for("nearest_centres", {{"n", 1003}, {"d", features}, {"c", 5}})
        .choice.tiling.staging.size();
  };
  EXPECT_GT(gathers(128), 0);
  EXPECT_EQ(gathers(129), 0);
}

TEST(CpuChoice, CostlyTermsOfAnOrderedSumAreComputedBySimd) {
  EXPECT_THAT(choose_for("costly_terms", {{"n", 23}}).description, HasSubstr("SIMD along 'k'"));
}

}  // namespace
}  // namespace pp::compiler
