// What an adapter takes of C's loops, what it declines, and where those go.
#include <numeric>

#include "webgpu/fixture.hpp"

namespace pp::test {
namespace {

using Bytes = std::vector<uint8_t>;
using Words = std::vector<uint32_t>;
using Scale = void(int, float, float*);

class Loops : public OnAdapter {
 protected:
  // The adapter is all that it has.
  Context alone() const {
    std::string others = "cuda,hip,opencl,tbb";
    for (const std::string& id : adapters()) {
      others += id != GetParam() ? ',' + id : "";
    }
    return Context(
        pp_context_desc{.struct_size = sizeof(pp_context_desc), .device_mask = others.c_str()});
  }

  // Why the adapter was passed over in a call that the report explains.
  std::string refusal_in(const Report& report) const {
    for (size_t i = 0; i < report.loop(0).candidate_count; i++) {
      if (const pp_candidate candidate = report.candidate(0, i); candidate.device == GetParam()) {
        return candidate.reason;
      }
    }
    return "it was no candidate";
  }

  Module loops_ = load(context_, "loops.c");
};

TEST_P(Loops, FloatsComeOnlyByNameOrUnderReorder) {
  const Context context = alone();
  const Module usual = load(context, "loops.c");
  std::vector<float> x = {1, 2, 3};
  for (int round = 0; round < 2; round++) {
    EXPECT_HOLDS(error_of([&] { usual.function<Scale>("scale")(3, 2.0F, x); }), "--fp reorder");
    for (int call = 0; call < 5; call++) {
      usual.on(GetParam()).function<Scale>("scale")(3, 2.0F, x);
    }
  }
  load(context, "loops.c", PP_FP_REORDER).function<Scale>("scale")(3, 0.5F, x);
  EXPECT_EQ(x, (std::vector<float>{512, 1024, 1536}));
  const Module exact = load(context, "loops.c", PP_FP_EXACT).on(GetParam());
  EXPECT_HOLDS(error_of([&] { exact.function<Scale>("scale")(3, 2.0F, x); }), "lacks exact_fp");

  Words counts = {7, 8};
  usual.function<void(int, unsigned*)>("increment")(2, counts);
  EXPECT_EQ(counts, (Words{8, 9}));
}

TEST_P(Loops, WhatItLacksIsNamedAndGoesElsewhere) {
  std::vector<float> x = {0.5F};
  EXPECT_HOLDS(
      error_of([&] { loops_.on(GetParam()).function<void(int, float*)>("log_gamma")(1, x); }),
      "lgammaf");
  EXPECT_EQ(x[0], 0.5F);

  using Count = void(int, const uint8_t*, long*);
  const Bytes keys = {1, 1, 255};
  std::vector<long> counts(256);
  EXPECT_HOLDS(
      error_of([&] { loops_.on(GetParam()).function<Count>("count_wide")(3, keys, counts); }),
      "atomics64");
  Report report;
  loops_.reporting(report, PP_CALL_EXPLAIN).function<Count>("count_wide")(3, keys, counts);
  EXPECT_EQ(counts[1], 2);
  EXPECT_HOLDS(refusal_in(report), "atomics64");
}

TEST_P(Loops, AnArrayLargerThanABindingGoesElsewhere) {
  using Increment = void(int, unsigned*);
  const int count = static_cast<int>(device().capability(PP_CAP_MAX_ALLOCATION) / 4) + 1;
  Buffer<uint32_t> x(context_, count);
  EXPECT_HOLDS(error_of([&] { loops_.on(GetParam()).function<Increment>("increment")(count, x); }),
               "max_allocation");
  loops_.function<Increment>("increment")(count, x);
  // A window of it fits, and its origin is negative.
  loops_.on(GetParam()).function<Increment>("increment")(2, x.slice(count - 2, 2));
  Words last(3);
  x.slice(count - 3, 3).read(last);
  EXPECT_EQ(last, (Words{1, 2, 2}));
}

TEST_P(Loops, ALongLoopIsRightOrDeclined) {
  const std::vector<int> trips = {3, 100000, 0, 17, 65536};
  const Words before = random_integers<uint32_t>(trips.size());
  Words expected = before;
  for (size_t i = 0; i < trips.size(); i++) {
    for (int k = 0; k < trips[i]; k++) {
      expected[i] = (expected[i] ^ expected[i] >> 15) * 69069 + 1;
    }
  }
  using Stir = void(int, const int*, unsigned*);
  Words x = before;
  const std::string error =
      error_of([&] { loops_.on(GetParam()).function<Stir>("stir")(5, trips, x); });
  if (is_software() && error != "no error") {
    EXPECT_HOLDS(error, "65,535 trips");
    ASSERT_EQ(x, before);
    loops_.function<Stir>("stir")(5, trips, x);
  }
  EXPECT_EQ(x, expected) << error;
}

TEST_P(Loops, FloatAndNarrowAtomicsLoseNothing) {
  constexpr int kCount = 20011;
  Bytes keys = random_integers<uint8_t>(kCount);
  std::vector<float> expected_sums(256);
  std::vector<short> expected_counts(256);
  for (int i = 0; i < kCount; i++) {
    keys[i] %= 13;
    expected_sums[keys[i]] += static_cast<float>(i % 7);
    expected_counts[keys[i]]++;
  }
  std::vector<float> sums(256);
  std::vector<short> counts(256);
  loops_.on(GetParam())
      .function<void(int, const uint8_t*, float*, short*)>("weigh")(kCount, keys, sums, counts);
  EXPECT_EQ(sums, expected_sums);
  EXPECT_EQ(counts, expected_counts);
}

TEST_P(Loops, AliasedBytesChangeAtAnyOffset) {
  const auto add =
      loops_.on(GetParam()).function<void(int, const uint8_t*, const uint8_t*, uint8_t*)>("add");
  for (const auto& [a, b, c] : {std::array{0, 0, 0}, {1, 1003, 1}, {1002, 1001, 3}, {2, 2, 3}}) {
    Bytes all = random_integers<uint8_t>(2100);
    Bytes expected = all;
    for (int i = 0; i < 997; i++) {
      expected[c + i] = expected[a + i] + expected[b + i];
    }
    add(997, {&all[a], 997}, {&all[b], 997}, {&all[c], 997});
    EXPECT_EQ(all, expected) << a << ", " << b << ", " << c;
  }
}

TEST_P(Loops, AStencilIsFusedAndSplit) {
  const auto run = [&](const std::string& devices) {
    const Context context(
        pp_context_desc{.struct_size = sizeof(pp_context_desc), .device = devices.c_str()});
    const Module module = load(context, "loops.c", PP_FP_REORDER).on(devices);
    constexpr int kSide = 203;
    std::vector<int> u(size_t{kSide} * kSide);
    std::iota(u.begin(), u.end(), 0);
    std::ranges::shuffle(u, std::mt19937());
    std::vector<int> v = u;
    module.function<void(int, int, int*, int*)>("smooth")(kSide, 12, u, v);
    return u;
  };
  const std::vector<int> expected = run("reference");
  EXPECT_TRUE(run(GetParam()) == expected);
  EXPECT_TRUE(run(GetParam() + ',' + GetParam()) == expected);
  EXPECT_TRUE(run(GetParam() + ",tbb") == expected);
}

TEST_P(Loops, ACompensatedSumKeepsItsCompensation) {
  std::vector<float> x(4097, 0x1p-25F);
  x[0] = 1;
  EXPECT_EQ(loops_.on(GetParam()).function<float(int, const float*)>("compensated")(4097, x),
            1 + 0x1p-13F);
}

PP_ON_EACH_ADAPTER(Loops);

}  // namespace
}  // namespace pp::test
