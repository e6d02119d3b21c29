// The suite is only as good as its harness and its cases, so those are tested too.
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <stdexcept>

#include "language/harness/compare.hpp"
#include "language/harness/expression.hpp"
#include "language/harness/oracle.hpp"

namespace pp::test {
namespace {

Arguments two_arrays(pp_type type, const std::string& x, const std::string& y) {
  const Layout layout = Layout::of_scalar(type);
  return {Interface{.parameters = {{"x", layout, true, true}, {"y", layout, true, true}}},
          {.values = {{"n", "5"}, {"x", x}, {"y", y}}}};
}

template <typename T>
T* data(const Arguments& arguments, std::size_t index) {
  return static_cast<T*>(arguments.values[index].as.host.data);
}

TEST(Notation, RunsInheritAndOverrideDefaults) {
  const std::vector<Case> cases = parse_cases("a.c",
                                              "// args exact: n=1 x=random:n\n"
                                              "// run large: n=2\n"
                                              "// explain: two words\n"
                                              "// run reorder tol=0.5:\n"
                                              "static unsigned long f(int n,\n"
                                              "    const double (*x)[n]) {\n"
                                              "}\n");
  ASSERT_EQ(cases.size(), 1U);
  const Case& f = cases[0];
  EXPECT_EQ(f.name(), "a_f");
  EXPECT_EQ(f.result_type, "unsigned long");
  EXPECT_EQ(f.parameters.at(1).type, "double");
  EXPECT_EQ(f.calls.at(0).values, (Values{{"n", "2"}, {"x", "random:n"}}));
  EXPECT_EQ(f.calls.at(0).fp, PP_FP_EXACT);
  EXPECT_EQ(f.calls.at(0).explanation, (Words{"two", "words"}));
  EXPECT_FALSE(f.calls.at(1).large);
  EXPECT_EQ(f.calls.at(1).tolerance, 0.5);
}

TEST(Notation, MistakesAreErrors) {
  EXPECT_THROW(parse_cases("a.c", "// run lrage: n=1\nvoid f(int n) {\n}\n"), std::exception);
  EXPECT_THROW(parse_cases("a.c", "// refuse: word\nvoid f(void) {\n}\n"), std::exception);
  EXPECT_THROW(parse_cases("a.c", "// run: n=1\nvoid f(int n) {}\n"), std::exception);
  EXPECT_THROW(evaluate("n+k", {{"n", "1"}}), std::exception);
  EXPECT_THROW(two_arrays(PP_TYPE_I32, "rnadom:n", "@x"), std::exception);
}

TEST(Notation, Expressions) {
  EXPECT_EQ(evaluate("-2+(n+1)*m/2-1", {{"n", "3"}, {"m", "n*2"}}), 9);
}

TEST(Arguments, AliasesShareMemory) {
  const Arguments arguments = two_arrays(PP_TYPE_I32, "@y+2", "sorted(3,9):n");
  EXPECT_EQ(data<int>(arguments, 0), data<int>(arguments, 1) + 2);
  EXPECT_EQ(arguments.values[0].as.host.size, 3 * sizeof(int));
  EXPECT_EQ(data<int>(arguments, 1)[0], 3);
  EXPECT_EQ(data<int>(arguments, 1)[4], 9);
}

TEST(Arguments, FillsTakeSpecialValues) {
  const Arguments arguments = two_arrays(PP_TYPE_F32, "all(1)+nan+inf+tiny:9999", "@x");
  const float* x = data<float>(arguments, 0);
  for (const int kind : {FP_NORMAL, FP_NAN, FP_INFINITE, FP_SUBNORMAL}) {
    EXPECT_TRUE(std::any_of(x, x + 9999, [&](float one) { return std::fpclassify(one) == kind; }));
  }
  EXPECT_THROW(two_arrays(PP_TYPE_I32, "all(1)+nan:n", "@x"), std::exception);
}

TEST(Comparison, SeesOneBitAndStrayStores) {
  const Arguments expected = two_arrays(PP_TYPE_F32, "random:n", "poison:n");
  const Arguments actual = two_arrays(PP_TYPE_F32, "random:n", "poison:n");
  EXPECT_EQ(difference(expected, actual, 0), "");
  float& last = data<float>(actual, 0)[4];
  last = std::nextafter(last, 2.0F);
  EXPECT_TRUE(difference(expected, actual, 0).starts_with("x[4] is"));
  EXPECT_EQ(difference(expected, actual, 1e-6), "");
  data<float>(actual, 1)[5] = data<float>(actual, 1)[4];
  EXPECT_EQ(difference(expected, actual, 1e-6), "a guard zone of y was written\n");
}

TEST(Comparison, NoToleranceHidesSpecialValues) {
  using Limits = std::numeric_limits<double>;
  EXPECT_NE(difference(PP_TYPE_F64, {.f = 0.0}, {.f = -0.0}, 0), "");
  EXPECT_EQ(difference(PP_TYPE_F64, {.f = 0.0}, {.f = -0.0}, kEitherZero), "");
  EXPECT_NE(difference(PP_TYPE_F64, {.f = Limits::denorm_min()}, {.f = 0}, kEitherZero), "");
  EXPECT_NE(difference(PP_TYPE_F64, {.f = 1}, {.f = Limits::quiet_NaN()}, 1), "");
  EXPECT_NE(difference(PP_TYPE_F64, {.f = Limits::quiet_NaN()}, {.f = 1}, 1), "");
  EXPECT_NE(difference(PP_TYPE_F64, {.f = Limits::infinity()}, {.f = 1}, 1), "");
}

TEST(Oracle, KnowsStructsVariablesOutputAndOtherFiles) {
  const std::filesystem::path file = source_dir() / "tests/language/harness/sample.c";
  const std::vector<Case> cases = parse_cases(file, read_file(file));
  const OracleLibrary library(cases, {});
  const Oracle oracle(cases.at(0), library);
  const Call& call = cases[0].calls.at(0);
  const Arguments before(oracle.interface(), call);
  for (int run = 0; run < 2; ++run) {
    Arguments after(oracle.interface(), call);
    EXPECT_EQ(oracle.call(after, call).i, 2);
    EXPECT_EQ(difference(before, after, 0),
              "shapes[1].corner[1].y[2] is 9, expected 1\n"
              "shapes[0].range.high is 3, expected 1\n"
              "calls[0] is 2, expected 123\n"
              "scale[0] is 12, expected 3\n"
              "grid[3] is 7, expected 5\n"
              "cursor[1] is 4, expected 0\n"
              "stdout is\n6 12 \nexpected\n\n");
  }
}

// A case must stay inside its arrays, and do something that a comparison can see.
TEST(Cases, AreSoundUnderGcc) {
  ASSERT_FALSE(all_cases().empty());
  for (const Case& test_case : all_cases()) {
    SCOPED_TRACE(test_case.name());
    bool ran = false;
    bool had_effect = false;
    for (const Call& call : test_case.calls) {
      if (call.refusal || call.huge) {
        continue;
      }
      const Oracle oracle(test_case);
      const Arguments before(oracle.interface(), call);
      Arguments after(oracle.interface(), call);
      const pp_scalar result = oracle.call(after, call);
      for (const Block& block : after.blocks) {
        EXPECT_TRUE(block.guards_are_intact()) << block.name() << ", line " << call.line;
      }
      ran = true;
      had_effect = had_effect || result.u != 0 || !difference(before, after, 0).empty();
    }
    EXPECT_EQ(had_effect, ran);
  }
}

}  // namespace
}  // namespace pp::test
