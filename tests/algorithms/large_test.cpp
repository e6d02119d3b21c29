// Arrays that are too long for the host's oracle: the results are known by formula, and sampled.
#include <span>

#include "fixture.hpp"

namespace pp::test {
namespace {

using Word = uint32_t;
constexpr uint64_t kWrap = uint64_t{1} << 32;

void expect_samples(const Buffer<Word>& array, size_t length,
                    const std::function<size_t(size_t)>& formula) {
  constexpr size_t kWindow = 5000;
  for (const size_t middle : {size_t{0}, length / 3, kWrap / 2, kWrap, length}) {
    const size_t first = std::min(std::max(middle, kWindow / 2) - kWindow / 2, length - kWindow);
    std::vector<Word> actual(kWindow);
    std::vector<Word> expected(kWindow);
    array.slice(first, kWindow).read(actual);
    for (size_t i = 0; i < kWindow; i++) {
      expected[i] = static_cast<Word>(formula(first + i));
    }
    ASSERT_TRUE(are_same(actual, expected)) << "from " << first;
  }
}

// The variant under test is `run`. The portable one sets up its inputs.
struct LongArrays {
  // Element i is i, in 32 bits.
  Buffer<Word>& counting() {
    helper.fill(1, first);
    helper.exclusive_scan(first, PP_OPERATOR_SUM, 0, first);
    return first;
  }

  Buffer<Word>& filled(Word value) {
    helper.fill(value, second);
    return second;
  }

  void scan() {
    helper.fill(3, first);
    run.inclusive_scan(first, PP_OPERATOR_SUM, first);
    expect_samples(first, n, [](size_t i) { return 3 * (i + 1); });
    const auto sum = static_cast<Word>(3 * (n * (n + 1) / 2));
    EXPECT_EQ(run.reduce(first, PP_OPERATOR_SUM, 5), sum + 5);
  }

  void find() {
    filled(1).slice(n - 7, 2).write(std::vector<Word>{9, 9});
    EXPECT_EQ(run.arg_max(second), n - 7);
  }

  void select() {
    const size_t kept = n - 1 - (n - 1) / kWrap;
    ASSERT_EQ(run.select(counting(), first, second), kept);
    expect_samples(second, kept, [](size_t i) { return i + 1 + (i + 1) / kWrap; });
  }

  void unique() {
    ASSERT_EQ(run.unique(counting(), filled(0)), n);
    expect_samples(second, n, [](size_t i) { return i; });
  }

  void scan_segments() {
    helper.fill(2, first);
    filled(1).slice(n - 9, 1).write(std::vector<Word>{0});
    run.inclusive_segmented_scan(second, first, PP_OPERATOR_SUM, first);
    expect_samples(first, n, [&](size_t i) {
      return 2 * (i < n - 9 ? i + 1 : std::max<size_t>(i - (n - 9), 1));
    });
  }

  void reduce_by_key() {
    Buffer<Word> sums(shared_context(), n);
    ASSERT_EQ(run.reduce_by_key(counting(), first, PP_OPERATOR_SUM, second, sums), n);
    expect_samples(second, n, [](size_t i) { return i; });
    expect_samples(sums, n, [](size_t i) { return i; });
  }

  void draw() {
    run.random(7, 2, first);
    expect_samples(first, n, [](size_t i) {
      Word word[1];
      shared_algorithms().on("reference").random(7, 2 + i, word);
      return word[0];
    });
  }

  void count_in_bins() {
    std::vector<int64_t> counts(2);
    run.histogram(filled(3), 0, 2, counts);
    EXPECT_EQ(counts, (std::vector<int64_t>{0, static_cast<int64_t>(n)}));
  }

  void search_and_index() {
    filled(1).slice(n - 2, 2).write(std::vector<Word>{5, 8});
    std::vector<size_t> places(3);
    run.lower_bound(second, std::vector<Word>{8, 0, 2}, places);
    ASSERT_EQ(places, (std::vector<size_t>{n - 1, 0, n - 2}));
    std::vector<Word> found(3);
    run.gather(second, places, found);
    EXPECT_EQ(found, (std::vector<Word>{8, 1, 5}));
    run.scatter(std::vector<Word>{10, 20, 30}, places, second);
    expect_samples(second, n, [&](size_t i) {
      return i == n - 1 ? 10 : i == n - 2 ? 30 : i == 0 ? 20 : 1;
    });
  }

  void multiply() {
    constexpr size_t kColumns = 64;
    const size_t rows = n / kColumns;
    run.gemv(1, row_major(counting().slice(0, rows * kColumns), rows, kColumns),
             std::vector<Word>(kColumns, 1), 0, second.slice(0, rows));
    expect_samples(second, rows,
                   [](size_t i) { return kColumns * (2 * kColumns * i + kColumns - 1) / 2; });
  }

  // The values below `twice` occur twice.
  void sort() {
    const size_t twice = n > kWrap ? n - kWrap : 0;
    run.sort(counting(), PP_DESCENDING);
    expect_samples(first, n, [&](size_t i) {
      const size_t rank = n - 1 - i;
      return rank < 2 * twice ? rank / 2 : rank - twice;
    });
  }

  Algorithms run;
  Algorithms helper;
  size_t n;
  Buffer<Word> first{shared_context(), n};
  Buffer<Word> second{shared_context(), n};
};

constexpr void (LongArrays::*kChecks[])() = {
    &LongArrays::scan,     &LongArrays::find,          &LongArrays::select,
    &LongArrays::unique,   &LongArrays::scan_segments, &LongArrays::reduce_by_key,
    &LongArrays::draw,     &LongArrays::count_in_bins, &LongArrays::search_and_index,
    &LongArrays::multiply, &LongArrays::sort};

// Each group then has several tiles, and the groups' totals fill more than one.
TEST_P(EveryVariant, TakesLongArrays) {
  const std::string& name = GetParam().device;
  if (name == "reference" || !is_thorough()) {
    GTEST_SKIP() << "it would take too long here";
  }
  LongArrays arrays{run_, run_.variant("portable"), 40'000'003};
  for (const auto check : kChecks) {
    attempt([&] { (arrays.*check)(); });
  }
}

TEST_P(EveryVariant, TakesArraysPast2To31And2To32) {
  if (GetParam().device == "reference") {
    GTEST_SKIP() << "it would take too long here";
  }
  const Device device = shared_context().device(GetParam().device);
  const pp_device_info info = device.info();
  // A small CPU has time only for the first check, which needs only one array.
  const bool is_brief = info.kind != PP_DEVICE_GPU && device.capability(PP_CAP_COMPUTE_UNITS) < 16;
#ifdef __SANITIZE_ADDRESS__
  GTEST_SKIP() << "it would take too long under a sanitizer";
#endif
  bool has_run = false;
  for (const size_t n : {kWrap / 2 + 1'000'003, kWrap + 1'000'003}) {
    const auto most = static_cast<uint64_t>(device.capability(PP_CAP_MAX_ALLOCATION));
    const uint64_t bytes = n * sizeof(Word);
    const bool is_second_time = has_run && info.kind != PP_DEVICE_GPU;
    if ((most != 0 && bytes > most) || bytes * (is_brief ? 2 : 4) > info.memory_bytes ||
        is_second_time || (is_brief && is_vendor())) {
      break;
    }
    LongArrays arrays{run_, run_.variant("portable"), n};
    for (const auto check : std::span(kChecks).first(is_brief ? 1 : std::size(kChecks))) {
      attempt([&] { (arrays.*check)(); });
    }
    has_run = true;
  }
  if (!has_run) {
    GTEST_SKIP() << "the device is too small";
  }
}

// A running sum would stall at 2^24.
TEST_P(EveryVariant, SumsManyFloatsAccurately) {
  if (GetParam().device == "reference" || (!is_thorough() && GetParam().device != "tbb:0")) {
    GTEST_SKIP() << "the reference sums in order, and others would take too long";
  }
  constexpr size_t kLength = 30'000'000;
  Buffer<float> array(shared_context(), kLength);
  run_.variant("portable").fill(1, array);
  attempt([&] { EXPECT_NEAR(run_.reduce(array, PP_OPERATOR_SUM, 0), kLength, 1e-5 * kLength); });
  attempt([&] {
    run_.inclusive_scan(array, PP_OPERATOR_SUM, array);
    float last[1];
    array.slice(kLength - 1, 1).read(last);
    EXPECT_NEAR(last[0], kLength, 1e-5 * kLength);
  });
  run_.variant("portable").fill(1, array);
  const Buffer<int> one_key(shared_context(), kLength);
  attempt([&] {
    run_.inclusive_segmented_scan(one_key, array, PP_OPERATOR_SUM, array);
    float last[1];
    array.slice(kLength - 1, 1).read(last);
    EXPECT_NEAR(last[0], kLength, 1e-5 * kLength);
  });
}

}  // namespace
}  // namespace pp::test
