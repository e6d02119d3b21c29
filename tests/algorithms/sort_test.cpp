// Sorting and searching.
#include <numeric>

#include "fixture.hpp"

namespace pp::test {
namespace {

template <typename Key, typename T>
std::vector<T> sorted_by(const std::vector<Key>& keys, const std::vector<T>& values,
                         pp_order order) {
  std::vector<size_t> places(keys.size());
  std::iota(places.begin(), places.end(), 0);
  const Key* key = keys.data();
  std::stable_sort(places.data(), places.data() + places.size(), [=](size_t a, size_t b) {
    return order == PP_ASCENDING ? precedes(key[a], key[b]) : precedes(key[b], key[a]);
  });
  std::vector<T> result(keys.size());
  std::ranges::transform(places, result.begin(), [&](size_t place) { return values[place]; });
  return result;
}

TEST_P(EveryVariant, Sorts) {
  for_every_type([&]<typename T>(T) {
    for (const pp_order order : {PP_ASCENDING, PP_DESCENDING}) {
      if (!is_thorough() && !(std::is_same_v<T, int64_t> && order == PP_DESCENDING)) {
        continue;
      }
      SCOPED_TRACE(testing::Message() << "order " << order << ", type " << type_of<T>());
      for_lengths([&](size_t n) {
        const std::vector<T> input = awkward<T>(n);
        std::vector<T> keys = input;
        run_.sort(keys, order);
        EXPECT_TRUE(are_same(keys, sorted_by(input, input, order)));
      });
    }
  });
}

TEST_P(EveryVariant, SortsStablyByKey) {
  const auto check = [&]<typename Key, typename T>(Key, T, pp_order order) {
    for_lengths([&](size_t n) {
      for (const std::vector<Key>& input : {awkward<Key>(n), std::vector<Key>(n / 3, 9)}) {
        const std::vector<T> tags = awkward<T>(input.size());
        std::vector<Key> keys = input;
        std::vector<T> values = tags;
        run_.sort_by_key(keys, values, order);
        EXPECT_TRUE(are_same(keys, sorted_by(input, input, order)));
        EXPECT_TRUE(are_same(values, sorted_by(input, tags, order)));
      }
    });
  };
  check(float(), int(), PP_ASCENDING);
  if (is_thorough()) {
    check(float(), double(), PP_DESCENDING);
    check(int(), float(), PP_DESCENDING);
    check(uint32_t(), int64_t(), PP_ASCENDING);
    check(double(), uint32_t(), PP_DESCENDING);
    check(uint64_t(), double(), PP_ASCENDING);
  }
}

TEST_P(EveryVariant, Searches) {
  const auto check = [&]<typename T, typename Index>(T, Index, bool is_upper) {
    for_lengths([&](size_t n) {
      std::vector<T> sorted = awkward<T>(n);
      std::sort(sorted.data(), sorted.data() + n, precedes<T>);
      std::vector<T> needles = awkward<T>(301);
      for (size_t i = 0; i < 100 && n > 0; i++) {
        needles[i] = sorted[below(n)];
      }
      std::vector<Index> expected;
      for (const T needle : needles) {
        const auto found = is_upper ? std::ranges::upper_bound(sorted, needle, precedes<T>)
                                    : std::ranges::lower_bound(sorted, needle, precedes<T>);
        expected.push_back(static_cast<Index>(found - sorted.begin()));
      }
      std::vector<Index> indices = poison<Index>(needles.size());
      is_upper ? run_.upper_bound(sorted, needles, indices)
               : run_.lower_bound(sorted, needles, indices);
      EXPECT_TRUE(are_same(indices, expected));
    });
  };
  check(float(), int(), false);
  if (is_thorough()) {
    for_every_type([&]<typename T>(T) { check(T(), int64_t(), true); });
    check(int(), uint32_t(), false);
    check(double(), uint64_t(), false);
  }
}

}  // namespace
}  // namespace pp::test
