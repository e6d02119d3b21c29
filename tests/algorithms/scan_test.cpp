// Reductions and scans.
#include <numeric>

#include "fixture.hpp"

namespace pp::test {
namespace {

template <typename T>
using Combine = std::function<T(T, T)>;

// `keys` may be empty, for one segment.
template <typename Key, typename T>
std::vector<T> scanned(const std::vector<Key>& keys, const std::vector<T>& input,
                       const Combine<T>& op, std::optional<T> initial) {
  std::vector<T> output(input.size());
  for (size_t i = 0; i < input.size(); i++) {
    const bool is_head = i == 0 || (!keys.empty() && keys[i] != keys[i - 1]);
    output[i] = initial ? (is_head ? *initial : op(output[i - 1], input[i - 1]))
                        : (is_head ? input[i] : op(output[i - 1], input[i]));
  }
  return output;
}

template <typename T>
Combine<T> built_in(pp_operator_kind op) {
  return [op](T a, T b) { return combine(op, a, b); };
}

template <typename T>
void check_reduce(const Algorithms& run, const std::vector<T>& input, Operator op,
                  const Combine<T>& serial, T initial) {
  EXPECT_TRUE(are_same<T>({run.reduce(input, op, initial)},
                          {std::accumulate(input.begin(), input.end(), initial, serial)}, false));
}

template <typename T>
void check_scan(const Algorithms& run, const std::vector<T>& input, Operator op,
                const Combine<T>& serial, std::optional<T> initial, bool is_in_place = false) {
  std::vector<T> output = is_in_place ? input : poison<T>(input.size());
  const std::vector<T>& source = is_in_place ? output : input;
  initial ? run.exclusive_scan(source, op, *initial, output)
          : run.inclusive_scan(source, op, output);
  EXPECT_TRUE(are_same(output, scanned<int>({}, input, serial, initial), false));
}

template <typename Key, typename T>
void check_segmented(const Algorithms& run, const std::vector<Key>& keys,
                     const std::vector<T>& input, Operator op, const Combine<T>& serial,
                     std::optional<T> initial, bool is_in_place = false) {
  std::vector<T> output = is_in_place ? input : poison<T>(input.size());
  const std::vector<T>& source = is_in_place ? output : input;
  initial ? run.exclusive_segmented_scan(keys, source, op, *initial, output)
          : run.inclusive_segmented_scan(keys, source, op, output);
  EXPECT_TRUE(are_same(output, scanned(keys, input, serial, initial), false));
}

// Values on which no result soon gets stuck, or rounds.
template <typename T>
std::vector<T> suited_to(pp_operator_kind op, std::vector<T> input) {
  for (size_t i = 0; i < input.size(); i++) {
    const bool is_rare = i % 1009 == 1000;
    if constexpr (std::is_integral_v<T>) {
      const auto bit = static_cast<T>(is_rare ? uint64_t{1} << i % (8 * sizeof(T)) : 0);
      input[i] = op == PP_OPERATOR_PRODUCT   ? input[i] | 1
                 : op == PP_OPERATOR_BIT_AND ? ~bit
                 : op == PP_OPERATOR_BIT_OR  ? bit
                                             : input[i];
    } else if (op == PP_OPERATOR_PRODUCT) {
      input[i] = std::copysign(static_cast<T>(is_rare ? 2 : 1), input[i]);
    } else if (op != PP_OPERATOR_SUM) {
      input[i] *= static_cast<T>(i);
    }
  }
  return input;
}

uint64_t compose_serially(uint64_t first, uint64_t second) {
  const auto a = static_cast<uint32_t>(second >> 32);
  const uint32_t factor = a * static_cast<uint32_t>(first >> 32);
  const uint32_t offset = a * static_cast<uint32_t>(first) + static_cast<uint32_t>(second);
  return uint64_t{factor} << 32 | offset;
}

std::vector<uint64_t> invertible(std::vector<uint64_t> maps) {
  for (uint64_t& map : maps) {
    map |= uint64_t{1} << 32;
  }
  return maps;
}

TEST_P(EveryVariant, ReducesAndScansWithEveryOperator) {
  for_every_type([&]<typename T>(T) {
    const int last = std::is_integral_v<T> ? PP_OPERATOR_BIT_XOR : PP_OPERATOR_MAX;
    for (int op = PP_OPERATOR_SUM; op <= last; op++) {
      if (!is_thorough() && !(std::is_same_v<T, int32_t> && op == PP_OPERATOR_SUM)) {
        continue;
      }
      SCOPED_TRACE(testing::Message() << "operator " << op << ", type " << type_of<T>());
      const auto input = [&](size_t n) { return suited_to(op, numbers<T>(n)); };
      const T initial = op == PP_OPERATOR_BIT_AND ? static_cast<T>(-3) : 2;
      for_lengths([&](size_t n) { check_reduce(run_, input(n), op, built_in<T>(op), initial); });
      for_lengths([&](size_t n) { check_scan<T>(run_, input(n), op, built_in<T>(op), initial); });
    }
  });
}

TEST_P(EveryVariant, ScansInPlace) {
  for_every_type([&]<typename T>(T) {
    if (is_thorough() || std::is_same_v<T, double>) {
      const Combine<T> sum = built_in<T>(PP_OPERATOR_SUM);
      for_lengths(
          [&](size_t n) { check_scan(run_, numbers<T>(n), PP_OPERATOR_SUM, sum, {}, true); });
    }
  });
  if (is_thorough()) {
    const Combine<int> sum = built_in<int>(PP_OPERATOR_SUM);
    for_lengths([&](size_t n) { check_scan(run_, numbers<int>(n), PP_OPERATOR_SUM, sum, {}); });
    for_lengths(
        [&](size_t n) { check_scan(run_, numbers<int>(n), PP_OPERATOR_SUM, sum, {7}, true); });
  }
}

TEST_P(EveryVariant, LetsANanWin) {
  const auto with_nan = [&](size_t n) {
    std::vector<float> input = suited_to(PP_OPERATOR_MIN, numbers<float>(n));
    if (n > 0) {
      input[n * 2 / 3] = std::numeric_limits<float>::quiet_NaN();
    }
    return input;
  };
  for (const int op : {PP_OPERATOR_MIN, PP_OPERATOR_MAX, PP_OPERATOR_SUM}) {
    const auto input = [&](size_t n) {
      std::vector<float> made = with_nan(n);
      for (float& number : made) {
        number = op == PP_OPERATOR_SUM ? number * 0 + 1 : number;
      }
      return made;
    };
    for_lengths([&](size_t n) { check_reduce(run_, input(n), op, built_in<float>(op), 1.0F); });
    if (!is_thorough()) {
      break;
    }
    for_lengths([&](size_t n) { check_scan(run_, input(n), op, built_in<float>(op), {}); });
    for_lengths(
        [&](size_t n) { check_reduce(run_, numbers<float>(n), op, built_in<float>(op), NAN); });
  }
}

TEST_P(EveryVariant, FindsTheFirstExtreme) {
  for_every_type([&]<typename T>(T) {
    for (const bool finds_max : {false, true}) {
      if (!is_thorough() && !(std::is_same_v<T, float> && finds_max)) {
        continue;
      }
      const auto check = [&](const std::vector<T>& input) {
        auto found = std::ranges::find_if(input, [](T x) { return x != x; });
        if (found == input.end()) {
          found = finds_max ? std::ranges::max_element(input) : std::ranges::min_element(input);
        }
        EXPECT_EQ(finds_max ? run_.arg_max(input) : run_.arg_min(input),
                  input.empty() ? -1 : found - input.begin());
      };
      using Limits = std::numeric_limits<T>;
      const T worst = Limits::has_infinity ? (finds_max ? -Limits::infinity() : Limits::infinity())
                                           : (finds_max ? Limits::lowest() : Limits::max());
      for_lengths([&](size_t n) {
        std::vector<T> input = numbers<T>(n);
        check(input);
        check(std::vector<T>(n, worst));
        for (size_t copies = 0; copies < 3 && n > 0; copies++) {
          input[below(n)] = Limits::has_quiet_NaN ? Limits::quiet_NaN()
                            : finds_max           ? Limits::max()
                                                  : Limits::lowest();
        }
        check(input);
      });
    }
  });
}

TEST_P(EveryVariant, ScansSegments) {
  const auto check = [&]<typename Key, typename T>(Key, T, int op, std::optional<T> initial,
                                                   bool is_in_place) {
    for_lengths([&](size_t n) {
      for (const std::vector<Key>& keys : {runs<Key>(n), std::vector<Key>(n, 3)}) {
        check_segmented(run_, keys, numbers<T>(n), op, built_in<T>(op), initial, is_in_place);
      }
    });
  };
  check(float(), int(), PP_OPERATOR_SUM, {5}, true);
  if (is_thorough()) {
    check(int(), float(), PP_OPERATOR_SUM, {}, false);
    check(int(), int(), PP_OPERATOR_SUM, {}, true);
    check(uint32_t(), double(), PP_OPERATOR_SUM, {1.0}, false);
    check(double(), int64_t(), PP_OPERATOR_MAX, {int64_t{-4}}, false);
    check(int64_t(), uint32_t(), PP_OPERATOR_MIN, {}, false);
    check(uint64_t(), uint64_t(), PP_OPERATOR_SUM, {}, false);
  }
}

TEST_P(EveryVariant, KeepsTheOrderOfAUsersOperator) {
  const auto compose = operators().function<uint64_t(uint64_t, uint64_t)>("compose");
  const Combine<uint64_t> serial = compose_serially;
  const auto maps = [&](size_t n) { return invertible(numbers<uint64_t>(n)); };
  const uint64_t start = maps(1)[0];
  for_lengths([&](size_t n) { check_scan(run_, maps(n), compose, serial, {start}); });
  if (is_thorough()) {
    for_lengths([&](size_t n) { check_reduce(run_, maps(n), compose, serial, start); });
    for_lengths(
        [&](size_t n) { check_segmented(run_, runs<int>(n), maps(n), compose, serial, {}); });
    const auto rightmost = operators().function<float(float, float)>("rightmost");
    const Combine<float> second = [](float, float right) { return right; };
    for_lengths([&](size_t n) { check_scan(run_, numbers<float>(n), rightmost, second, {}); });
  }
}

TEST_P(EveryVariant, GivesAUsersOperatorOnlyRealValues) {
  const auto gcd = operators().function<int(int, int)>("gcd");
  const Combine<int> serial = [](int a, int b) { return std::gcd(a, b); };
  for_lengths([&](size_t n) {
    std::vector<int> input(n);
    for (size_t i = 0; i < n; i++) {
      input[i] = (i == n / 2 ? 6 : 30) * static_cast<int>(1 + below(1000));
    }
    check_reduce(run_, input, gcd, serial, 60);
  });
}

}  // namespace
}  // namespace pp::test
