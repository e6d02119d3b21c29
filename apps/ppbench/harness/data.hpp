// Makes inputs and checks results, on all cores, since the arrays are gigabytes long.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <functional>
#include <limits>
#include <span>

namespace pp::bench {

template <typename T>
constexpr T kPoison = std::numeric_limits<T>::quiet_NaN();

// Gives each core one contiguous part of [0, count), and rethrows what one of them throws.
void parallel_for(long count, const std::function<void(long begin, long end)>& body);

// Calls body(i) for each i in [0, count), on whichever core is free.
void parallel_each(long count, const std::function<void(long i)>& body);

// SplitMix64, which can start anywhere in its sequence.
inline std::uint64_t random_bits(std::uint64_t seed, long i) {
  std::uint64_t bits = ((seed << 40) + i + 1) * 0x9e3779b97f4a7c15;
  bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
  return (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
}

// Uniform in [-1, 1). With a mean of zero, a long f32 sum stays small enough to be checked.
inline double random_real(std::uint64_t seed, long i) {
  return static_cast<double>(static_cast<std::int64_t>(random_bits(seed, i))) * 0x1p-63;
}

template <typename T>
void fill_random(std::span<T> values, std::uint64_t seed) {
  parallel_for(std::ssize(values), [&](long begin, long end) {
    for (long i = begin; i < end; ++i) {
      values[i] = static_cast<T>(random_real(seed, i));
    }
  });
}

template <typename T>
void fill_poison(std::span<T> values) {
  parallel_for(std::ssize(values), [&](long begin, long end) {
    std::fill(values.begin() + begin, values.begin() + end, kPoison<T>);
  });
}

// Like parallel_for, and adds up what the parts return.
long double parallel_sum(long count, const std::function<long double(long begin, long end)>& part);

// A dot product on one core that is far more accurate than a plain loop in T.
template <typename T>
long double precise_dot(const T* a, const T* b, long count) {
  constexpr long kBlock = 64;
  long double sum = 0;
  for (long begin = 0; begin < count; begin += kBlock) {
    double block = 0;
    for (long i = begin; i < std::min(begin + kBlock, count); ++i) {
      block += static_cast<double>(a[i]) * b[i];
    }
    sum += block;
  }
  return sum;
}

// `index` is negative for a result that is not an array.
[[noreturn]] void throw_wrong_result(double actual, double expected, long index = -1);

inline void check_near(double actual, double expected, double tolerance, long index = -1) {
  if (!(std::abs(actual - expected) <= tolerance)) {
    throw_wrong_result(actual, expected, index);
  }
}

// Checks a sum of products of random values. In any order, its partial sums grow as the root of
// `terms`, and so does the count of roundings that do not cancel.
template <typename T>
void check_sum(T actual, double expected, long terms) {
  const double tolerance = 2 * static_cast<double>(terms) * std::numeric_limits<T>::epsilon();
  check_near(actual, expected, tolerance);
}

// Checks values of magnitude about 1 against expected(i), allowing for a fused multiply-add.
template <typename T, typename Expected>
void check_elements(std::span<const T> actual, Expected expected) {
  parallel_for(std::ssize(actual), [&](long begin, long end) {
    for (long i = begin; i < end; ++i) {
      if (!(std::abs(actual[i] - expected(i)) <= 2 * std::numeric_limits<T>::epsilon())) {
        throw_wrong_result(actual[i], expected(i), i);
      }
    }
  });
}

}  // namespace pp::bench
