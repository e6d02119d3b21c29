// What analysis finds and what is chosen, for made-up arguments and devices. Nothing runs.
#include <gtest/gtest.h>

#include <algorithm>
#include <map>
#include <set>

#include "frontend/frontend.hpp"
#include "ir/evaluate.hpp"
#include "schedule/describe.hpp"
#include "schedule/rivals.hpp"
#include "schedule/schedule.hpp"
#include "support/files.hpp"

namespace pp::compiler {
namespace {

constexpr Target kGpu = {.compute_units = 132,
                         .lanes_per_unit = 2048,
                         .shuffle_width = 32,
                         .max_group_size = 1024,
                         .shared_bytes = 48 << 10};
constexpr Target kCpu = {.is_cpu = true, .compute_units = 16, .cache_bytes = 32 << 20};
constexpr int64_t kMillion = 1 << 20;

// The first loop of a function in kernels.c, on separate arrays that all have `length` elements.
class Call {
 public:
  Call(const std::string& function, const std::map<std::string, int64_t>& scalars, int64_t length,
       pp_fp_mode fp = PP_FP_FUSED, int64_t alignment = 16) {
    SourceFile file({.path = test::source_dir() / "tests/compiler/kernels.c"});
    const Program program = outline(file.lower(function), fp);
    const Loop& loop = program.loops.at(0);
    nest = make_nest(loop, loop.parallel.value(), no_sharing(loop), fp);
    for (const Variable& input : nest.shape_inputs) {
      arguments.scalars[input.get()].i = scalars.at(input->name);
    }
    arguments.arrays.assign(nest.arrays.size(), {0, 0, length, alignment});
    facts = find_facts(nest, arguments);
  }

  Choice on(const Target& target) const { return choose({nest, arguments, facts, target}).choice; }
  std::vector<Rival> rivals_on(const Target& target, std::string_view wanted = {}) const {
    return list_rivals({nest, arguments, facts, target}, wanted);
  }
  std::string described_on(const Target& target) const { return describe_choice(nest, on(target)); }

  const BindingFacts& binding(const std::string& name) const {
    const auto array =
        std::ranges::find(nest.arrays, name, [](const Array& a) { return a.pointer->name; });
    return facts.bindings[array->binding];
  }

  int64_t count(Safety safety) const {
    return std::ranges::count(facts.accesses, safety, &AccessFacts::safety);
  }

  Nest nest;
  Arguments arguments;
  Facts facts;
};

Call matvec(int64_t n, int64_t m, bool is_row_major, pp_fp_mode fp) {
  return {"matvec",
          {{"n", n}, {"m", m}, {"row", is_row_major ? m : 1}, {"column", is_row_major ? 1 : n}},
          n * m,
          fp};
}

// Follows groups of one lane through a grid, by their code's index arithmetic.
class Walk {
 public:
  Walk(int64_t height, int64_t width, int64_t workers) {
    const Call call("rows_first", {{"n", 7}, {"m", 9}}, 63);
    schedule_ =
        make_schedule(call.nest, {.strategy = Strategy::Points, .depth = 2, .lane_dimension = 1});
    values_[schedule_.workers.get()].i = workers;
    for (const Variable& input : call.nest.shape_inputs) {
      values_[input.get()].i = input->name == "m" ? width : height;
    }
    run(schedule_.setup);
  }

  int64_t groups() const { return value_of(schedule_.stages[0].groups); }

  // The first few elements that it stores.
  std::vector<int64_t> stores_of(int64_t group) {
    Block body = schedule_.stages[0].body;
    rewrite(body, [&](const Expr& node) {
      return node->op == Op::Group ? integer(group) : node->op == Op::Lane ? integer(0) : node;
    });
    stores_.clear();
    run(body);
    return stores_;
  }

  static constexpr size_t kMostStores = 20;

 private:
  int64_t value_of(const Expr& expr) const { return try_evaluate(expr, values_).value().i; }

  // False after a break.
  bool run(const Block& block) {
    return std::ranges::all_of(block, [&](const Stmt& stmt) {
      if (stmt.kind == StmtKind::Assign) {
        values_[stmt.variable.get()].i = value_of(stmt.value);
      } else if (stmt.kind == StmtKind::Store) {
        stores_.push_back(value_of(stmt.index));
      } else if (stmt.kind == StmtKind::If) {
        return run(value_of(stmt.value) != 0 ? stmt.body : stmt.otherwise);
      }
      while (stmt.kind == StmtKind::While && stores_.size() < kMostStores && run(stmt.body)) {
      }
      return stmt.kind != StmtKind::Break;
    });
  }

  Schedule schedule_;
  Values values_;
  std::vector<int64_t> stores_;
};

TEST(Tiles, GroupsTakeThemInTurnInAGridOfAnySize) {
  constexpr int64_t kWidths[] = {
      1, 3, 1000, kMillion + 1, 2 * kMillion - 1, 2 * kMillion + 1, INT32_MAX};
  for (const int64_t width : kWidths) {
    for (const int64_t height : {int64_t{5}, 8 * kMillion}) {
      for (const int64_t workers : {7, INT32_MAX}) {
        Walk walk(height, width, workers);
        const int64_t last = walk.groups() - 1;
        const int64_t row_start = last / width * width;
        for (const int64_t group : {std::max<int64_t>(row_start - 1, 0), row_start, last}) {
          std::vector<int64_t> expected;
          for (int64_t at = group; at < height * width && expected.size() < Walk::kMostStores;
               at += walk.groups()) {
            expected.push_back(at);
          }
          EXPECT_EQ(walk.stores_of(group), expected) << height << " x " << width;
        }
      }
    }
  }
}

TEST(Facts, AnUploadIsSkippedOnlyForAFullOverwrite) {
  EXPECT_EQ(Call("triad", {{"n", 100}}, 100).binding("c").access, PP_ACCESS_DISCARD);
  EXPECT_EQ(Call("triad", {{"n", 100}}, 100).binding("a").access, PP_ACCESS_READ);
  EXPECT_EQ(Call("rows_first", {{"n", 7}, {"m", 9}}, 63).binding("b").access, PP_ACCESS_DISCARD);
  EXPECT_EQ(Call("every_other", {{"n", 100}}, 100).binding("y").access, PP_ACCESS_READ_WRITE);
  EXPECT_EQ(Call("where_positive", {{"n", 100}}, 100).binding("y").access, PP_ACCESS_READ_WRITE);
}

TEST(Facts, OnlyTheTouchedRangeMoves) {
  const Interval bytes = Call("triad", {{"n", 100}}, 5000).binding("a").bytes;
  EXPECT_TRUE(bytes.low == 0 && bytes.high == 399);
}

TEST(Facts, GuardsClampsAndTrianglesNeedNoChecks) {
  EXPECT_EQ(Call("guarded_and_clamped", {{"n", 100}}, 100).count(Safety::Checked), 0);
  EXPECT_EQ(Call("lower_triangle", {{"n", 10}}, 100).count(Safety::Checked), 0);
  EXPECT_EQ(Call("gather", {{"n", 100}}, 100).count(Safety::Trusted), 1);
}

TEST(Facts, ADependenceFollowsTheArguments) {
  auto dependence = [](int64_t by) {
    return Call("shift", {{"n", 100}, {"by", by}}, 200).facts.loops[0].dependence;
  };
  EXPECT_EQ(dependence(0), Dependence::None);
  EXPECT_EQ(dependence(1), Dependence::Found);
  EXPECT_EQ(dependence(99), Dependence::Found);
  EXPECT_EQ(dependence(100), Dependence::None);
}

TEST(Facts, WorkCountsEachArrayOnce) {
  EXPECT_EQ(Call("triad", {{"n", 1000}}, 1000).facts.work.bytes, 12000);
  EXPECT_EQ(matvec(100, 50, true, PP_FP_FUSED).facts.work.bytes, 8 * (5000 + 50 + 100));
}

TEST(Choice, ALaneMovesSixteenBytes) {
  EXPECT_EQ(Call("triad", {{"n", kMillion}}, kMillion).on(kGpu).mapping.width, 4);
  const Mapping unaligned =
      Call("triad", {{"n", kMillion}}, kMillion, PP_FP_FUSED, 4).on(kGpu).mapping;
  EXPECT_EQ(unaligned.width, 1);
  EXPECT_EQ(unaligned.unroll, 4);
}

TEST(Choice, LanesRunAlongTheUnitStrideWhateverIsMarked) {
  for (const char* function : {"rows_first", "columns_first"}) {
    const Call call(function, {{"n", 1024}, {"m", 1024}}, kMillion);
    EXPECT_EQ(call.on(kGpu).depth, 2);
    EXPECT_NE(call.described_on(kGpu).find("lanes along 'j'"), std::string::npos) << function;
    EXPECT_NE(call.described_on(kCpu).find("SIMD along 'j'"), std::string::npos) << function;
  }
}

TEST(Choice, AReductionIsSplitWhenTheParallelDimensionIsShort) {
  for (const bool is_row_major : {true, false}) {
    const Choice tall = matvec(kMillion, 1024, is_row_major, PP_FP_REORDER).on(kGpu);
    const Choice wide = matvec(1024, kMillion, is_row_major, PP_FP_REORDER).on(kGpu);
    EXPECT_EQ(tall.strategy, is_row_major ? Strategy::Rows : Strategy::Points);
    EXPECT_EQ(wide.strategy, tall.strategy);
    EXPECT_LT(tall.split_loop, 0);
    EXPECT_GE(wide.split_loop, 0);
    EXPECT_EQ(wide.mapping.width, 2);
    EXPECT_GE(matvec(8, kMillion, is_row_major, PP_FP_REORDER).on(kCpu).split_loop, 0);
  }
}

TEST(Choice, AnOrderedSumIsNeverSplitButItsLoadsCoalesce) {
  const Call rows = matvec(1024, kMillion, true, PP_FP_FUSED);
  EXPECT_LT(rows.on(kGpu).split_loop, 0);
  EXPECT_LT(rows.on(kCpu).split_loop, 0);
  EXPECT_EQ(rows.on(kGpu).strategy, Strategy::Rows);
  EXPECT_FALSE(rows.on(kGpu).mapping.is_transposed);
  EXPECT_TRUE(matvec(1024, kMillion, false, PP_FP_FUSED).on(kGpu).mapping.is_transposed);
}

TEST(Choice, ACpuStreamsOnlyWhatOutgrowsItsCache) {
  EXPECT_TRUE(Call("triad", {{"n", kMillion}}, kMillion).on(kCpu).streams.empty());
  EXPECT_EQ(Call("triad", {{"n", 64 * kMillion}}, 64 * kMillion).on(kCpu).streams.size(), 1);
}

TEST(Choice, OneVariantServesAFlatLoopOfAnyLength) {
  for (const Target& target : {kGpu, kCpu}) {
    EXPECT_EQ(Call("triad", {{"n", 3}}, 3).on(target),
              Call("triad", {{"n", kMillion + 1}}, kMillion + 1).on(target));
  }
}

std::set<std::string> names_of(const std::vector<Rival>& rivals) {
  std::set<std::string> names;
  for (const Rival& rival : rivals) {
    EXPECT_TRUE(names.insert(rival.name).second) << rival.name;
  }
  return names;
}

TEST(Rivals, AreFewAndKeepTheirNamesAcrossNearbyExtents) {
  for (const Target& target : {kGpu, kCpu}) {
    const Call call("triad", {{"n", 4 * kMillion}}, 4 * kMillion);
    const std::set<std::string> names = names_of(call.rivals_on(target));
    EXPECT_GE(names.size(), target.is_cpu ? 4 : 8);
    EXPECT_LE(names.size(), 15);
    const Call longer("triad", {{"n", 4 * kMillion + 48}}, 4 * kMillion + 48);
    EXPECT_EQ(names_of(longer.rivals_on(target)), names);
    for (const std::string& name : names) {
      EXPECT_EQ(names_of(longer.rivals_on(target, name)), std::set{name});
    }
  }
}

TEST(Rivals, StayWithinTheDevicesLimits) {
  Target small = kGpu;
  small.max_group_size = 128;
  const Call call = matvec(4096, 4096, true, PP_FP_FUSED);
  ASSERT_FALSE(call.rivals_on(small).empty());
  for (const Rival& rival : call.rivals_on(small)) {
    const Mapping& mapping = rival.decision.choice.mapping;
    EXPECT_LE(mapping.group_size, 128) << rival.name;
    EXPECT_EQ(mapping.group_size % mapping.lanes, 0) << rival.name;
  }
  const Schedule schedule = make_schedule(call.nest, call.on(kGpu));
  EXPECT_TRUE(fits(schedule, kGpu));
  small.shared_bytes = 4096;
  EXPECT_FALSE(fits(schedule, small));
}

TEST(Rivals, OnlyASmallLoopIsTriedOnOneThread) {
  const auto tries = [](int64_t n) {
    return !Call("triad", {{"n", n}}, n).rivals_on(kCpu, "ranges-simd-one-thread").empty();
  };
  EXPECT_TRUE(tries(100'000));
  EXPECT_FALSE(tries(64 * kMillion));
}

TEST(Rivals, SayWhetherTheyRegroupASum) {
  const auto count_regrouping = [](pp_fp_mode fp) {
    const std::vector<Rival> rivals = matvec(16384, 4096, true, fp).rivals_on(kGpu);
    return std::pair(std::ranges::count(rivals, true, &Rival::regroups), std::ssize(rivals));
  };
  EXPECT_EQ(count_regrouping(PP_FP_FUSED).first, 0);  // the sum keeps its order
  const auto [regrouping, all] = count_regrouping(PP_FP_REORDER);
  EXPECT_GT(regrouping, 0);
  EXPECT_LT(regrouping, all);
}

}  // namespace
}  // namespace pp::compiler
