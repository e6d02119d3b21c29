// The CPU's baselines for sorting: oneTBB's own sort, and where stability shows, that of the
// parallel STL, which runs on oneTBB.
#include <oneapi/tbb/parallel_sort.h>

#include <algorithm>
#include <execution>
#include <utility>
#include <vector>

extern "C" void sort_u32(int n, unsigned* keys) {
  tbb::parallel_sort(keys, keys + n);
}
extern "C" void sort_f32(int n, float* keys) {
  tbb::parallel_sort(keys, keys + n);
}
extern "C" void sort_i64(int n, long* keys) {
  tbb::parallel_sort(keys, keys + n);
}

extern "C" void sort_by_key_u32(int n, unsigned* keys, unsigned* values) {
  using Pair = std::pair<unsigned, unsigned>;
  static std::vector<Pair> pairs(n);
  tbb::parallel_for(0, n, [=](int i) { pairs[i] = {keys[i], values[i]}; });
  std::stable_sort(std::execution::par, pairs.begin(), pairs.end(),
                   [](const Pair& left, const Pair& right) { return left.first < right.first; });
  tbb::parallel_for(0, n, [=](int i) { std::tie(keys[i], values[i]) = pairs[i]; });
}
