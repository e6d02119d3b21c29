// Every algorithm runs on every device, in every variant, against the standard library.
#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <functional>
#include <limits>
#include <optional>
#include <perfport/perfport.hpp>
#include <random>
#include <vector>

namespace pp::test {

struct Subject {
  std::string device;
  std::string variant;
};
std::ostream& operator<<(std::ostream& stream, const Subject& subject);

const Context& shared_context();
const Algorithms& shared_algorithms();
const Module& operators();

class EveryVariant : public testing::TestWithParam<Subject> {
 protected:
  void SetUp() override;
  void TearDown() override;

  // Runs `check` for each length, until a vendor's library declines or the test fails.
  void for_lengths(const std::function<void(size_t)>& check);
  // Gives false if a vendor's library declines, or the device lacks what is needed.
  bool attempt(const std::function<void()>& check);

  // Other subjects take long to compile each combination of types.
  bool is_thorough() const { return is_thorough_; }
  bool is_simulated() const { return is_simulated_; }
  bool is_vendor() const;

  // Any bits for integers. Floats are small whole numbers, so that every sum of them is exact.
  template <typename T>
  std::vector<T> numbers(size_t length) {
    std::vector<T> made(length);
    for (T& number : made) {
      number = std::is_integral_v<T> ? static_cast<T>(random_()) : static_cast<T>(below(17)) - 8;
    }
    return made;
  }

  // With ties, and all that is hard to order.
  template <typename T>
  std::vector<T> awkward(size_t length) {
    using Limits = std::numeric_limits<T>;
    const T special[] = {Limits::lowest(),     Limits::max(),
                         Limits::infinity(),   static_cast<T>(-Limits::infinity()),
                         Limits::quiet_NaN(),  static_cast<T>(-Limits::quiet_NaN()),
                         Limits::denorm_min(), T(),
                         static_cast<T>(-T()), static_cast<T>(-1)};
    std::vector<T> made(length);
    for (T& number : made) {
      const uint64_t bits = random_();
      std::memcpy(&number, &bits, sizeof number);
      number = below(3) == 0 ? special[below(std::size(special))] : number;
    }
    return made;
  }

  // Awkward keys in runs, some short and some longer than a tile.
  template <typename T>
  std::vector<T> runs(size_t length) {
    std::vector<T> made = awkward<T>(length);
    for (size_t i = 0; i < length;) {
      const size_t run = std::min(1 + below(below(200) == 0 ? 20000 : 4), length - i);
      std::fill_n(made.begin() + static_cast<ptrdiff_t>(i), run, made[i]);
      i += run;
    }
    return made;
  }

  size_t below(size_t limit) { return random_() % limit; }

  Algorithms run_ = shared_algorithms();

 private:
  std::mt19937_64 random_{42};
  bool is_thorough_ = false;
  bool is_simulated_ = false;
  int served_ = 0;
  std::string refusal_;
};

template <typename T>
std::vector<T> poison(size_t length) {
  return std::vector<T>(length, static_cast<T>(0x5a5a5a));
}

// By bits, or else by value, with any NaN as good as another.
template <typename T>
testing::AssertionResult are_same(const std::vector<T>& actual, const std::vector<T>& expected,
                                  bool by_bits = true) {
  if (actual.size() != expected.size()) {
    return testing::AssertionFailure() << actual.size() << " elements, not " << expected.size();
  }
  for (size_t i = 0; i < actual.size(); i++) {
    const T a = actual[i];
    const T b = expected[i];
    // NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): the bits are what matters.
    if (by_bits ? std::memcmp(&a, &b, sizeof a) != 0 : a != b && (a == a || b == b)) {
      return testing::AssertionFailure()
             << "element " << i << " of " << actual.size() << " is " << a << ", not " << b;
    }
  }
  return testing::AssertionSuccess();
}

template <typename T>
bool precedes(T a, T b) {
  return a < b || (a == a && b != b);
}

template <typename T>
T combine(pp_operator_kind op, T a, T b) {
  if (op == PP_OPERATOR_MIN || op == PP_OPERATOR_MAX) {
    return a != a ? a : b != b ? b : op == PP_OPERATOR_MIN ? std::min(a, b) : std::max(a, b);
  }
  if constexpr (std::is_integral_v<T>) {
    const auto x = static_cast<uint64_t>(a);
    const auto y = static_cast<uint64_t>(b);
    const uint64_t results[] = {0, x + y, x * y, 0, 0, x & y, x | y, x ^ y};
    return static_cast<T>(results[op]);
  } else {
    return op == PP_OPERATOR_SUM ? a + b : a * b;
  }
}

// Calls `check(T())` for each type of element.
template <typename Check>
void for_every_type(const Check& check) {
  check(int32_t());
  check(uint32_t());
  check(int64_t());
  check(uint64_t());
  check(float());
  check(double());
}

// The message of what `call` throws.
std::string failure_of(const std::function<void()>& call);

#define EXPECT_REFUSED(call, part) \
  EXPECT_PRED_FORMAT2(testing::IsSubstring, part, failure_of([&] { call; }))

}  // namespace pp::test
