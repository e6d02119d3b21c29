// The language cases in restructure.c and uneven.c are restructured where that is proved legal and
// nowhere else, and take the schedules that they are meant to test.
#include <gmock/gmock.h>

#include <map>

#include "analysis/spans.hpp"
#include "bundle/foresee.hpp"
#include "frontend/frontend.hpp"
#include "restructure/course.hpp"
#include "support/files.hpp"

namespace pp::compiler {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

constexpr Target kGpu = {.compute_units = 132,
                         .lanes_per_unit = 2048,
                         .shuffle_width = 32,
                         .max_group_size = 1024,
                         .shared_bytes = 48 << 10};

using Numbers = std::map<std::string, int64_t>;

// A function's first loop. `numbers` gives its scalars, and the lengths of arrays that matter.
struct Analysed {
  Analysed(const std::string& file, const std::string& function, const Numbers& numbers) {
    SourceFile source({.path = test::source_dir() / "tests/language/cases" / file});
    const Program program = outline(source.lower(function), PP_FP_FUSED);
    const Loop& loop = program.loops.at(0);
    nest = make_nest(loop, loop.parallel.value(), no_sharing(loop), PP_FP_FUSED);
    for (const Variable& input : nest.shape_inputs) {
      arguments.scalars[input.get()].i = numbers.at(input->name);
    }
    for (const Array& array : nest.arrays) {
      const auto length = numbers.find(array.pointer->name);
      arguments.arrays.push_back({0, 0, length == numbers.end() ? 1 << 30 : length->second, 16});
    }
    facts = find_facts(nest, arguments);
  }

  std::string course() const {
    const std::vector<Arrangement> arrangements = list_arrangements(nest);
    const auto arranged = prove_arrangement(arrangements, nest, arguments, facts);
    return describe_course(choose_course({nest, arguments, facts, kGpu}, arranged));
  }

  Nest nest;
  Arguments arguments;
  Facts facts;
};

std::string course_of(const std::string& function, const Numbers& numbers) {
  return Analysed("restructure.c", function, numbers).course();
}

TEST(Restructure, ContractionsBecomeOneBand) {
  const auto is_one_band = AllOf(HasSubstr("parallel over 'i', 'j'"), Not(HasSubstr("then")));
  EXPECT_THAT(course_of("scale_then_add", {{"ni", 99}, {"nj", 67}, {"nk", 9}}), is_one_band);
  EXPECT_THAT(course_of("lower_update", {{"n", 37}, {"m", 11}}), is_one_band);
  EXPECT_THAT(course_of("mirrored", {{"m", 35}, {"n", 13}, {"skip", 0}}), is_one_band);
  EXPECT_THAT(course_of("two_products", {{"m", 3}, {"n", 21}}), HasSubstr("into 2 nests"));
}

// The schedules of those of a bundle's variants that serve any shape, with checks or without.
std::vector<std::string> general_variants(const std::string& file, const std::string& function,
                                          bool checks_indices) {
  SourceFile source({.path = test::source_dir() / "tests/language/cases" / file});
  const Program program = outline(source.lower(function), PP_FP_FUSED);
  Unit unit(*find_dialect(PP_DIALECT_CUDA));
  std::vector<std::string> names;
  for (const StoredNest& nest : foresee_variants(program, kGpu, unit)) {
    for (const StoredVariant& variant : nest.variants) {
      if (variant.is_general && variant.guards.checks_indices == checks_indices) {
        names.push_back(variant.recipe.name);
      }
    }
  }
  return names;
}

TEST(GeneralVariants, LoadAheadOnlyWhereEveryShapeAllowsIt) {
  const auto has_tiles = Contains(StartsWith("tiles"));
  const auto has_ragged = Contains(StartsWith("ragged"));
  EXPECT_THAT(general_variants("uneven.c", "total_of_rows", false), has_ragged);
  EXPECT_THAT(general_variants("uneven.c", "total_of_rows", true), Not(has_ragged));
  EXPECT_THAT(general_variants("tiles.c", "product", false), has_tiles);
  EXPECT_THAT(general_variants("tiles.c", "product", true), Not(has_tiles));
  EXPECT_THAT(general_variants("restructure.c", "lower_update", false), Not(has_tiles));
}

TEST(Restructure, ATallyByColumnBecomesASumDownEach) {
  for (const char* function : {"normal_product", "both_products"}) {
    EXPECT_THAT(course_of(function, {{"m", 41}, {"n", 300}}),
                AllOf(HasSubstr("then parallel over 'j'"), Not(HasSubstr("copies"))));
  }
}

TEST(Restructure, TheNumbersDecideWhatIsLegal) {
  const auto recurrence = [](int64_t slant) {
    return course_of("recurrence", {{"l", 3}, {"m", 9}, {"n", 40}, {"slant", slant}});
  };
  EXPECT_THAT(recurrence(0), HasSubstr("runs inside"));
  EXPECT_THAT(recurrence(1), Not(HasSubstr("restructured")));
  const auto runs = [](int64_t step) {
    return course_of("repeated_runs", {{"m", 3}, {"n", 40}, {"runs", 6}, {"step", step}});
  };
  EXPECT_THAT(runs(40), HasSubstr("runs inside"));
  EXPECT_THAT(runs(1), Not(HasSubstr("restructured")));
}

TEST(Restructure, NoPieceLoadsWhatAnEarlierOneHasOverwritten) {
  EXPECT_THAT(course_of("sweeps", {{"m", 3}, {"n", 70001}}), HasSubstr("into 3 nests"));
  EXPECT_THAT(course_of("saved_first", {{"m", 3}, {"n", 70001}}), Not(HasSubstr("restructured")));
}

TEST(Restructure, APivotIsPeeledOnlyIfItIsInTheRow) {
  const auto pivot = [](int64_t p) {
    return course_of("through_pivot", {{"m", 1}, {"n", 720}, {"p", p}});
  };
  EXPECT_THAT(pivot(29), AllOf(StartsWith("rows"), HasSubstr("parallel after its one trip")));
  EXPECT_THAT(pivot(720), Not(HasSubstr("restructured")));
}

TEST(Spans, EndWhereAnIndexLeavesItsArray) {
  Analysed rows("restructure.c", "step_rows",
                {{"steps", 12}, {"n", 32}, {"t", 3}, {"x", 12 * 32}, {"out", 10 * 32}});
  const Variable t = *std::ranges::find(rows.nest.shape_inputs, "t", &VariableInfo::name);
  ASSERT_TRUE(only_offsets_indices(rows.nest, t));
  ASSERT_TRUE(extend_to_span(rows.nest, t, true, rows.arguments, rows.facts));
  EXPECT_EQ(rows.arguments.span.low, 3);
  EXPECT_EQ(rows.arguments.span.high, 8);
}

TEST(UnevenRows, TheirLengthIsEstimatedAndTheyLoadTogether) {
  for (const char* function : {"sparse_rows", "add_rows"}) {
    const Analysed rows("uneven.c", function, {{"n", 999}, {"start", 1000}, {"value", 7000}});
    EXPECT_EQ(rows.facts.loops.at(1).trips, 7) << function;
    EXPECT_THAT(rows.course(), StartsWith("ragged")) << function;
  }
}

TEST(Tallies, TakeWhatSharedMemoryHasRoomFor) {
  const auto counting = [](int64_t bins) {
    return Analysed("uneven.c", "count_keys", {{"n", 1 << 26}, {"counts", bins}}).course();
  };
  EXPECT_THAT(counting(12000), HasSubstr("private copies of 'counts'"));
  EXPECT_THAT(counting(65536), HasSubstr("a cache of 'counts'"));
  const Numbers clusters = {{"n", 203}, {"k", 12}, {"d", 12}, {"sums", 144}, {"counts", 12}};
  EXPECT_THAT(Analysed("uneven.c", "gather_clusters", clusters).course(),
              HasSubstr("lanes along 'j'; private copies of 'sums'"));
}

}  // namespace
}  // namespace pp::compiler
