// Fill, random numbers, histograms, gather and scatter.
#include <bit>
#include <numeric>

#include "fixture.hpp"

namespace pp::test {
namespace {

TEST_P(EveryVariant, FillsOnlyItsPart) {
  for_every_type([&]<typename T>(T) {
    if (is_thorough() || std::is_same_v<T, float>) {
      for_lengths([&](size_t n) {
        const T value = static_cast<T>(std::is_integral_v<T> ? 3 : -0.0);
        std::vector<T> expected = poison<T>(n + 2);
        Buffer buffer(shared_context(), expected);
        run_.fill(value, buffer.slice(1, n));
        std::vector<T> actual(n + 2);
        buffer.read(actual);
        std::fill_n(expected.begin() + 1, n, value);
        EXPECT_TRUE(are_same(actual, expected));
      });
    }
  });
}

// The first of Random123's known answers for Philox4x32-10.
TEST_P(EveryVariant, DrawsPhiloxsKnownAnswer) {
  attempt([&] {
    std::vector<uint32_t> words = poison<uint32_t>(4);
    run_.random(0, 0, words);
    EXPECT_EQ(words, (std::vector<uint32_t>{0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8}));
  });
}

TEST_P(EveryVariant, DrawsAnyPartOfAStream) {
  constexpr uint64_t kSeed = 0x123456789abcdef;
  constexpr uint64_t kStart = (uint64_t{1} << 40) - 64;
  const auto check = [&]<typename T>(T, uint64_t skipped) {
    constexpr size_t kWords = sizeof(T) == 8 ? 2 : 1;
    for_lengths([&](size_t n) {
      std::vector<uint32_t> words((skipped + n) * kWords);
      shared_algorithms().on("reference").random(kSeed, kStart * kWords, words);
      std::vector<T> expected;
      for (size_t i = skipped; i < skipped + n; i++) {
        const uint64_t bits = words[i * kWords] | uint64_t{words[(i + 1) * kWords - 1]} << 32;
        constexpr int kDigits = std::numeric_limits<T>::digits;
        expected.push_back(std::is_integral_v<T>
                               ? static_cast<T>(bits)
                               : static_cast<T>(std::ldexp(bits >> (64 - kDigits), -kDigits)));
      }
      std::vector<T> output = poison<T>(n);
      run_.random(kSeed, kStart + skipped, output);
      EXPECT_TRUE(are_same(output, expected));
    });
  };
  check(float(), 3);
  if (is_thorough()) {
    for_every_type([&]<typename T>(T) { check(T(), 0); });
    check(double(), 1);
  }
}

template <typename T, typename Count>
void check_histogram(const Algorithms& run, const std::vector<T>& input, T lower, T width,
                     size_t bins, Count /*type*/) {
  std::vector<Count> expected(bins);
  for (const T x : input) {
    long double bin = 0;
    if constexpr (std::is_integral_v<T>) {
      bin = x < lower ? -1 : static_cast<long double>((__int128_t{x} - lower) / width);  // NOLINT
    } else {
      bin = std::floor((x - lower) / width);
    }
    if (bin >= 0 && bin < static_cast<long double>(bins)) {
      expected[static_cast<size_t>(bin)]++;
    }
  }
  std::vector<Count> counts = poison<Count>(bins);
  run.histogram(input, lower, width, counts);
  EXPECT_TRUE(are_same(counts, expected));
}

TEST_P(EveryVariant, CountsIntegersInBins) {
  for_lengths([&](size_t n) {
    check_histogram(run_, awkward<int>(n), -2'000'000'000, 30'000'001, 130, int());
    check_histogram(run_, std::vector<int>(n, 5), -7, 3, 130, int());
  });
  if (is_thorough()) {
    for_lengths([&](size_t n) {
      check_histogram(run_, awkward<uint32_t>(n), 0U, 1U << 24, 256, uint32_t());
      check_histogram(run_, awkward<uint32_t>(n), 0U, 1U << 14, 200'000, uint32_t());
      check_histogram(run_, awkward<uint32_t>(n), 0U, 1U, 0, uint32_t());
    });
    for_lengths([&](size_t n) {
      check_histogram(run_, awkward<int64_t>(n), INT64_MIN, INT64_MAX / 3, 7, int());
    });
    for_lengths([&](size_t n) {
      check_histogram(run_, awkward<uint64_t>(n), uint64_t{1}, uint64_t{1} << 60, 16, int64_t());
    });
  }
}

TEST_P(EveryVariant, CountsFloatsInBins) {
  const auto check = [&]<typename T, typename Count>(T, Count) {
    for_lengths([&](size_t n) {
      check_histogram(run_, awkward<T>(n), static_cast<T>(-1.5), static_cast<T>(0.1), 30, Count());
      std::vector<T> on_edges = numbers<T>(n);
      std::ranges::transform(on_edges, on_edges.begin(), [](T x) { return 49 * x; });
      check_histogram(run_, on_edges, T{-196}, T{49}, 30, Count());
    });
  };
  check(float(), int());
  if (is_thorough()) {
    check(double(), uint32_t());
    check(float(), int64_t());
  }
}

TEST_P(EveryVariant, GathersAndScatters) {
  const auto check = [&]<typename T, typename Index>(T, Index, const Algorithms& run) {
    const auto places = [&](size_t n) {
      std::vector<Index> indices(n + 5);
      std::iota(indices.begin(), indices.end(), 0);
      std::ranges::shuffle(indices, std::minstd_rand(n));
      indices.resize(n);
      return indices;
    };
    for_lengths([&](size_t n) {
      const std::vector<Index> indices = places(n);
      std::vector<T> input = awkward<T>(n + 5);
      std::vector<T> expected = input;
      for (size_t i = 0; i < n; i++) {
        expected[i] = input[indices[i]];
      }
      run.gather(input, indices, Span(input.data(), n));
      EXPECT_TRUE(are_same(input, expected));
    });
    for_lengths([&](size_t n) {
      const std::vector<Index> indices = places(n);
      const std::vector<T> input = awkward<T>(n);
      std::vector<T> output = poison<T>(n + 5);
      std::vector<T> expected = output;
      for (size_t i = 0; i < n; i++) {
        expected[indices[i]] = input[i];
      }
      run.scatter(input, indices, output);
      EXPECT_TRUE(are_same(output, expected));
    });
  };
  check(float(), int(), run_);
  if (is_thorough()) {
    check(double(), int64_t(), run_);
    check(int(), int(), run_.trusting_indices());
    check(uint64_t(), uint32_t(), run_.trusting_indices());
  }
}

TEST_P(EveryVariant, RefusesAnIndexOutOfRange) {
  const std::vector<float> input = numbers<float>(4097);
  std::vector<float> output(input.size());
  std::vector<int> indices(input.size());
  std::iota(indices.begin(), indices.end(), 0);
  const auto works = [&] {
    run_.gather(input, indices, output);
    run_.scatter(input, indices, output);
    EXPECT_TRUE(are_same(output, input));
  };
  for (const int bad : {-1, 4097, INT32_MIN}) {
    if (!attempt(works)) {
      return;
    }
    for (const size_t place : {0, 255, 4000, 4096}) {
      const int good = std::exchange(indices[place], bad);
      EXPECT_REFUSED(run_.gather(input, indices, output), "outside the 4097 elements of 'input'");
      EXPECT_REFUSED(run_.scatter(input, indices, output), "outside the 4097 elements of 'output'");
      indices[place] = good;
    }
  }
  EXPECT_REFUSED(run_.gather(std::vector<float>(), indices, output), "outside the 0 elements");
}

}  // namespace
}  // namespace pp::test
