// What does not depend on the device: refusals, overlaps, options and lifetimes.
#include <numeric>
#include <thread>

#include "fixture.hpp"
#include "support/devices.hpp"
#include "support/environment.hpp"

namespace pp::test {
namespace {

using Ints = std::vector<int>;

class Interface : public testing::Test {
 protected:
  void SetUp() override {
    if (!is_present("tbb:0")) {
      GTEST_SKIP() << "there is no tbb:0";
    }
  }

  Algorithms cpu_ = shared_algorithms().on("tbb");
  Ints ints_ = {3, 1, 2};
  std::vector<float> floats_ = {3, 1, 2};
};

TEST_F(Interface, RefusesArraysThatDoNotMatch) {
  Ints two(2);
  std::vector<short> shorts(3);
  EXPECT_REFUSED(cpu_.inclusive_scan(ints_, PP_OPERATOR_SUM, two),
                 "scan: 'output' has 2 elements, but needs as many as 'input': 3");
  EXPECT_REFUSED(cpu_.inclusive_scan(ints_, PP_OPERATOR_SUM, floats_),
                 "'output' needs i32, as 'input' has, not f32");
  EXPECT_REFUSED(cpu_.sort(shorts), "'keys' needs integers or floats of 32 or 64 bits, not i16");
  EXPECT_REFUSED(cpu_.gather(ints_, floats_, ints_), "'indices' needs integers of 32 or 64 bits");
  EXPECT_REFUSED(cpu_.select(ints_, floats_, ints_), "'flags' needs bools, or integers");
  EXPECT_REFUSED(cpu_.sort_by_key(ints_, ints_), "the outputs 'keys' and 'values' overlap");
  EXPECT_REFUSED(cpu_.reduce(ints_, PP_OPERATOR_SUM, 0, two), "'result' has 2 elements");
  EXPECT_EQ(ints_, (Ints{3, 1, 2}));
}

TEST_F(Interface, RefusesScalarsThatWouldChange) {
  std::vector<uint32_t> words(3);
  EXPECT_REFUSED(cpu_.fill(0.5, ints_), "'value' does not fit in i32");
  EXPECT_REFUSED(cpu_.fill(int64_t{1} << 31, ints_), "'value' does not fit in i32");
  EXPECT_REFUSED(cpu_.fill(NAN, ints_), "'value' does not fit in i32");
  EXPECT_REFUSED(cpu_.fill(-1, words), "'value' does not fit in u32");
  EXPECT_REFUSED(cpu_.fill(1e300, floats_), "'value' does not fit in f32");
  EXPECT_REFUSED(cpu_.histogram(floats_, 0, 0, ints_), "'width' must be positive");
  EXPECT_REFUSED(cpu_.histogram(floats_, -INFINITY, 1, ints_), "must be finite");
  EXPECT_REFUSED(cpu_.random(1, UINT64_MAX - 1, ints_), "the stream ends");
  EXPECT_REFUSED(cpu_.sort(ints_, 0), "PP_ASCENDING or PP_DESCENDING");
  cpu_.fill(-2.0, ints_);
  EXPECT_EQ(ints_, Ints(3, -2));
}

TEST_F(Interface, RefusesMatricesThatDoNotMatch) {
  std::vector<float> six(6);
  const pp_value elements = Array<float>(six).get();
  const auto two_by_three = row_major(six, 2, 3);
  EXPECT_REFUSED(cpu_.gemm(1, two_by_three, two_by_three, 0, two_by_three), "do not multiply");
  EXPECT_REFUSED(cpu_.gemv(1, two_by_three, floats_, 0, floats_), "one for each row of 'a': 2");
  EXPECT_REFUSED(
      cpu_.gemv(1, pp_matrix{sizeof(pp_matrix), elements, 3, 3, 3, 1}, floats_, 0, floats_),
      "the 3 by 3 matrix 'a' reaches past its 6 elements");
  EXPECT_REFUSED(cpu_.gemv(1, pp_matrix{sizeof(pp_matrix), elements, 3, 3, INT64_MAX, INT64_MAX},
                           floats_, 0, floats_),
                 "reaches past");
  EXPECT_REFUSED(cpu_.gemm(1, two_by_three, two_by_three.transposed(), 0,
                           pp_matrix{sizeof(pp_matrix), elements, 2, 2, 1, 1}),
                 "interleave or repeat");
}

TEST_F(Interface, RefusesOperatorsThatALaneCannotRun) {
  const auto reduce_with = [&](const char* name) {
    return cpu_.reduce(ints_, operators().function<int(int, int)>(name), 1);
  };
  EXPECT_REFUSED(reduce_with("counts_calls"), "it uses 'calls', which outlives a call");
  EXPECT_REFUSED(reduce_with("looks_up"), "indexes an array by a variable");
  EXPECT_REFUSED(reduce_with("prints"), "error: 'prints' cannot serve an algorithm");
  EXPECT_REFUSED(reduce_with("has_loop_directive"), "holds a directive");
  EXPECT_REFUSED(cpu_.reduce(floats_, operators().function<int(int, int)>("gcd"), 1),
                 "the operator 'gcd' must take two f32");
  EXPECT_REFUSED(cpu_.select_if(ints_, operators().function<int(uint32_t)>("is_odd"), ints_),
                 "the predicate 'is_odd' must take only an element, i32");
  EXPECT_REFUSED(cpu_.reduce(floats_, PP_OPERATOR_BIT_XOR, 0), "needs integers, not f32");
  EXPECT_REFUSED(cpu_.reduce(floats_, PP_OPERATOR_FUNCTION, 0), "an operator has a function");
  EXPECT_REFUSED(cpu_.reduce(floats_, 99, 0), "no known kind");
}

TEST_F(Interface, TellsOperatorsOfOneNameApart) {
  for (const auto& [text, expected] : {std::pair{"int f(int a, int b) { return a + b; }", 7},
                                       {"int f(int a, int b) { return a * b; }", 6}}) {
    const Module module(shared_context(), pp_module_desc{sizeof(pp_module_desc), "f.c", text});
    EXPECT_EQ(cpu_.reduce(ints_, module.function<int(int, int)>("f"), 1), expected);
  }
}

TEST_F(Interface, TellsPredicatesApartByTheTypesOfTheirVariables) {
  Ints all(20);
  std::iota(all.begin(), all.end(), 0);
  for (const auto& [type, expected] :
       {std::pair<std::string, size_t>{"unsigned", 2}, {"unsigned long", 4}}) {
    const std::string text = "int f(int x) { " + type +
                             " h = 1; for (int k = 0; k < x; k++) h *= 31; return h % 7 == 3; }";
    const Module module(shared_context(),
                        pp_module_desc{sizeof(pp_module_desc), "f.c", text.c_str()});
    Ints kept(all.size());
    EXPECT_EQ(cpu_.select_if(all, module.function<int(int)>("f"), kept), expected);
  }
}

TEST_F(Interface, DoesNotCombineAcrossSegments) {
  Ints values = {4, 6, 0};
  cpu_.inclusive_segmented_scan(Ints{0, 0, 1}, values, operators().function<int(int, int)>("gcd"),
                                values);
  EXPECT_EQ(values, (Ints{4, 2, 0}));
}

TEST_F(Interface, LeavesOutAProductOfNoTerms) {
  for (const Algorithms& run : {cpu_, cpu_.on("reference")}) {
    std::vector<float> y = {-0.0F, 2};
    const std::vector<float> nothing;
    run.gemv(INFINITY, row_major(nothing, 2, 0), nothing, 3, y);
    EXPECT_TRUE(are_same<float>(y, {-0.0F, 6}));
  }
}

TEST_F(Interface, RefusesOptionsBeforeItWrites) {
  pp_algorithm_outcome unsized = {};
  for (const pp_algorithm_options& options :
       {pp_algorithm_options{sizeof(pp_algorithm_options), "tbb", nullptr, 2},
        {sizeof(pp_algorithm_options), "tbb", nullptr, 0, 0, &unsized}}) {
    EXPECT_EQ(pp_sort(cpu_.get(), Array<int>(ints_).get(), PP_ASCENDING, &options),
              PP_ERROR_INVALID_ARGUMENT);
    EXPECT_EQ(ints_, (Ints{3, 1, 2}));
  }
}

TEST_F(Interface, ReadsInputsBeforeItOverwritesThem) {
  for (const Algorithms& run : {cpu_, cpu_.on("reference")}) {
    Ints shifted(50'001, 1);
    run.inclusive_scan(Span(shifted.data(), 50'000), PP_OPERATOR_SUM, Span(&shifted[1], 50'000));
    Ints expected(50'001);
    std::iota(expected.begin(), expected.end(), 0);
    expected[0] = 1;
    EXPECT_TRUE(are_same(shifted, expected));

    Ints keys = {4, 4, 5, 5, 5};
    run.inclusive_segmented_scan(keys, keys, PP_OPERATOR_SUM, keys);
    EXPECT_EQ(keys, (Ints{4, 8, 5, 10, 15}));
    run.reduce(keys, PP_OPERATOR_SUM, 0, Span(&keys[1], 1));
    EXPECT_EQ(keys, (Ints{4, 42, 5, 10, 15}));

    std::vector<float> square = {1, 2, 3, 4};
    const auto matrix = row_major(square, 2, 2);
    run.gemm(1, matrix, matrix, 1, matrix);
    EXPECT_EQ(square, (std::vector<float>{8, 12, 18, 26}));
  }
}

TEST_F(Interface, SaysWhatServed) {
  pp_algorithm_outcome outcome = {};
  cpu_.variant("portable").reporting(outcome).sort(ints_);
  EXPECT_STREQ(outcome.device, "tbb:0");
  EXPECT_STREQ(outcome.variant, "portable");
  ints_.clear();
  cpu_.reporting(outcome).sort(ints_);
  EXPECT_STREQ(outcome.device, "");
  shared_algorithms().reporting(outcome).sort(floats_);
  EXPECT_TRUE(is_present(outcome.device));
  EXPECT_EQ(floats_, (std::vector<float>{1, 2, 3}));
  EXPECT_REFUSED(cpu_.variant("fastest").sort(floats_), "it has no variant 'fastest'");
  EXPECT_REFUSED(cpu_.on("abacus").sort(floats_), "abacus");
}

TEST_F(Interface, PrefersTheContextsDeviceToTheEnvironments) {
  const auto device_under = [&](const char* described, const char* in_environment) {
    const ScopedEnv setting("PP_DEVICE", in_environment);
    const Context context(pp_context_desc{sizeof(pp_context_desc), nullptr, nullptr, described});
    const Algorithms algorithms(context);
    pp_algorithm_outcome outcome = {};
    algorithms.reporting(outcome).sort(ints_);
    return std::string(outcome.device);
  };
  EXPECT_EQ(device_under("tbb", "reference"), "tbb:0");
  EXPECT_EQ(device_under("reference", "tbb"), "reference");
  EXPECT_EQ(device_under(nullptr, "reference"), "reference");
}

TEST_F(Interface, NeedsNoContextOnTheReference) {
  pp_algorithms* raw = nullptr;
  check(pp_algorithms_create(nullptr, &raw));
  const Algorithms alone(raw);
  pp_algorithms_release(raw);
  EXPECT_EQ(alone.on("reference").arg_min(ints_), 1);
  EXPECT_REFUSED(alone.arg_min(ints_), "with no context");
  EXPECT_EQ(pp_sort(nullptr, {}, PP_ASCENDING, nullptr), PP_ERROR_INVALID_ARGUMENT);
}

// Every variant and rival then takes its turn on the caller's own data.
TEST_F(Interface, StaysRightWhileTuning) {
  pp_context_desc desc = PP_INIT(pp_context_desc);
  desc.tuning = PP_TUNING_AHEAD;
  const Context context(desc);
  const Algorithms run = Algorithms(context).on("tbb");
  Buffer<int> total(context, Ints(20'000, 0));
  const Ints ones(total.size(), 1);
  for (int round = 1; round <= 60; round++) {
    run.gemv(1, row_major(ones, ones.size(), 1), Ints{1}, 1, total);
    ASSERT_EQ(run.reduce(total, PP_OPERATOR_SUM, 0), round * 20'000);
  }
}

TEST_F(Interface, ServesThreadsAtOnce) {
  std::vector<std::jthread> threads;
  const Algorithms run = Algorithms(shared_context()).on("tbb");
  for (int thread = 1; thread <= 4; thread++) {
    threads.emplace_back([&run, thread] {
      for (int length = 1; length < 100; length++) {
        EXPECT_EQ(run.reduce(Ints(length, thread), PP_OPERATOR_SUM, 0), length * thread);
      }
    });
  }
  threads.clear();
}

}  // namespace
}  // namespace pp::test
