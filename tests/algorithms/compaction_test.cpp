// Select, unique and reduce by key.
#include <bit>

#include "fixture.hpp"

namespace pp::test {
namespace {

// `compact` gives its count. What lies past that must keep its values.
template <typename T>
void check_kept(const std::vector<T>& input, bool is_in_place,
                const std::function<bool(size_t)>& keeps,
                const std::function<size_t(const std::vector<T>&, std::vector<T>&)>& compact) {
  std::vector<T> output = is_in_place ? input : poison<T>(input.size());
  std::vector<T> expected = output;
  size_t count = 0;
  for (size_t i = 0; i < input.size(); i++) {
    if (keeps(i)) {
      expected[count++] = input[i];
    }
  }
  EXPECT_EQ(compact(is_in_place ? output : input, output), count);
  EXPECT_TRUE(are_same(output, expected));
}

TEST_P(EveryVariant, SelectsByFlags) {
  const auto check = [&]<typename T, typename Flag>(T, Flag, Flag set) {
    for_lengths([&](size_t n) {
      for (const size_t share : {1, 0, 3}) {
        std::vector<Flag> flags(n);
        std::ranges::generate(flags, [&] { return below(3) < share ? set : Flag(); });
        check_kept<T>(
            awkward<T>(n), share == 1 && n % 2 == 1, [&](size_t i) { return flags[i] != 0; },
            [&](const auto& input, auto& output) { return run_.select(input, flags, output); });
      }
    });
  };
  check(float(), uint8_t(), uint8_t{128});
  if (is_thorough()) {
    check(double(), int(), 256);
    check(int(), int(), -1);
    check(int64_t(), int8_t(), int8_t{1});
    check(uint32_t(), int64_t(), int64_t{1} << 32);
  }
}

TEST_P(EveryVariant, SelectsByAUsersPredicate) {
  const auto exceeds = operators().function<bool(float, float)>("exceeds");
  for_lengths([&](size_t n) {
    for (const float limit : {2.5F, -100.0F}) {
      const std::vector<float> input = numbers<float>(n);
      check_kept<float>(
          input, limit > 0, [&](size_t i) { return input[i] > limit; },
          [&](const auto& from, auto& to) { return run_.select_if(from, exceeds, limit, to); });
    }
  });
  if (!is_thorough()) {
    return;
  }
  const auto is_odd = operators().function<int(uint32_t)>("is_odd");
  for_lengths([&](size_t n) {
    const std::vector<uint32_t> input = numbers<uint32_t>(n);
    check_kept<uint32_t>(
        input, false, [&](size_t i) { return input[i] % 2 == 1; },
        [&](const auto& from, auto& to) { return run_.select_if(from, is_odd, to); });
  });
  const auto has_many_bits = operators().function<long(int64_t)>("has_many_bits");
  for_lengths([&](size_t n) {
    const std::vector<int64_t> input = numbers<int64_t>(std::min<size_t>(n, 5000));
    check_kept<int64_t>(
        input, false, [&](size_t i) { return std::popcount(static_cast<uint64_t>(input[i])) > 32; },
        [&](const auto& from, auto& to) { return run_.select_if(from, has_many_bits, to); });
  });
}

TEST_P(EveryVariant, KeepsTheFirstOfEachRun) {
  for_every_type([&]<typename T>(T) {
    if (!is_thorough() && !std::is_same_v<T, double>) {
      return;
    }
    for_lengths([&](size_t n) {
      for (const std::vector<T>& input : {runs<T>(n), std::vector<T>(n, 7)}) {
        check_kept<T>(
            input, n % 3 == 1, [&](size_t i) { return i == 0 || input[i] != input[i - 1]; },
            [&](const auto& from, auto& to) { return run_.unique(from, to); });
      }
    });
  });
}

template <typename Key, typename T>
void check_reduce_by_key(const Algorithms& run, const std::vector<Key>& keys,
                         const std::vector<T>& values, pp_operator_kind op, bool is_in_place) {
  std::vector<Key> output_keys = is_in_place ? keys : poison<Key>(keys.size());
  std::vector<T> output_values = is_in_place ? values : poison<T>(keys.size());
  std::vector<Key> expected_keys = output_keys;
  std::vector<T> expected_values = output_values;
  size_t count = 0;
  for (size_t i = 0; i < keys.size(); i++) {
    if (i == 0 || keys[i] != keys[i - 1]) {
      expected_keys[count] = keys[i];
      expected_values[count++] = values[i];
    } else {
      expected_values[count - 1] = combine(op, expected_values[count - 1], values[i]);
    }
  }
  EXPECT_EQ(run.reduce_by_key(is_in_place ? output_keys : keys,
                              is_in_place ? output_values : values, op, output_keys, output_values),
            count);
  EXPECT_TRUE(are_same(output_keys, expected_keys));
  EXPECT_TRUE(are_same(output_values, expected_values, false));
}

TEST_P(EveryVariant, ReducesByKey) {
  const auto check = [&]<typename Key, typename T>(Key, T, pp_operator_kind op) {
    for_lengths([&](size_t n) {
      check_reduce_by_key(run_, runs<Key>(n), numbers<T>(n), op, false);
      check_reduce_by_key(run_, std::vector<Key>(n, 1), numbers<T>(n), op, true);
    });
  };
  check(int(), float(), PP_OPERATOR_SUM);
  if (is_thorough()) {
    check(float(), int(), PP_OPERATOR_SUM);
    check(uint32_t(), double(), PP_OPERATOR_SUM);
    check(double(), double(), PP_OPERATOR_MIN);
    check(int64_t(), int64_t(), PP_OPERATOR_SUM);
    check(uint64_t(), uint32_t(), PP_OPERATOR_BIT_XOR);
  }
}

}  // namespace
}  // namespace pp::test
