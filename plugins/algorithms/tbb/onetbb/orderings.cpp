// What puts elements in order or in bins: sort, binary search and histogram.
#include <oneapi/tbb/combinable.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/parallel_sort.h>

#include <algorithm>
#include <array>
#include <functional>
#include <vector>

#include "tbb/onetbb/algorithms.hpp"

namespace pp::vendor::by_tbb {
namespace {

// Needles that descend together, so that their cache misses overlap.
constexpr std::size_t kNeedles = 32;
constexpr std::size_t kSearchGrain = 512;

// Elements whose bins are worked out together, with vectors, before any is counted.
constexpr std::size_t kBatch = 256;
// Each thread has a copy.
constexpr std::uint64_t kMaxBins = 1 << 12;

// It is not stable, which integers on their own cannot show.
template <typename Bits>
void sort(const Call& call) {
  const Bits flip =
      sign_bias<Bits>(call.problem.types[0]) ^ (call.has(PP_PROBLEM_DESCENDING) ? ~Bits{0} : 0);
  Bits* keys = call.array<Bits>(0);
  tbb::parallel_sort(keys, keys + call.problem.lengths[0],
                     [flip](Bits left, Bits right) { return (left ^ flip) < (right ^ flip); });
}

// Integers are unsigned, and `bias` gives them their own order.
template <typename T, typename Bits>
bool is_less(T left, T right, Bits bias) {
  if constexpr (std::is_floating_point_v<T>) {
    return !(left >= right) & (left == left);
  } else {
    return (left ^ bias) < (right ^ bias);
  }
}

template <typename T, typename Index, bool IsUpper>
void search(const Call& call) {
  const T* sorted = call.array<T>(0);
  const T* needles = call.array<T>(1);
  Index* indices = call.array<Index>(2);
  const auto bias = sign_bias<BitsOf<T>>(call.problem.types[0]);
  const auto precedes = [bias](T element, T needle) -> std::size_t {
    return IsUpper ? !is_less(needle, element, bias) : is_less(element, needle, bias);
  };
  tbb::parallel_for(Range(0, call.problem.lengths[1], kSearchGrain), [&](const Range& range) {
    for (std::size_t first = range.begin(); first < range.end(); first += kNeedles) {
      const std::size_t count = std::min(kNeedles, range.end() - first);
      std::array<std::size_t, kNeedles> lows{};
      for (std::size_t size = call.problem.lengths[0]; size > 1; size -= size / 2) {
        for (std::size_t k = 0; k < count; ++k) {
          lows[k] += (size / 2) & -precedes(sorted[lows[k] + size / 2 - 1], needles[first + k]);
        }
      }
      for (std::size_t k = 0; k < count; ++k) {
        indices[first + k] = lows[k] + precedes(sorted[lows[k]], needles[first + k]);
      }
    }
  });
}

template <typename T, typename Count>
void histogram(const Call& call) {
  const T* input = call.array<T>(0);
  const std::size_t bins = call.problem.lengths[1];
  // One more bin takes what lies outside.
  tbb::combinable<std::vector<Count>> of_threads([=] { return std::vector<Count>(bins + 1); });
  tbb::parallel_for(whole(call), [&](const Range& range) {
    const T lower = call.scalar<T>(0);
    const T width = call.scalar<T>(1);
    const auto outside = static_cast<T>(bins);
    Count* own = of_threads.local().data();
    std::array<int, kBatch> chosen;
    for (std::size_t first = range.begin(); first < range.end(); first += kBatch) {
      const std::size_t count = std::min(kBatch, range.end() - first);
      for (std::size_t k = 0; k < count; ++k) {
        const T place = (input[first + k] - lower) / width;
        chosen[k] = static_cast<int>((place >= 0) & (place < outside) ? place : outside);
      }
      for (std::size_t k = 0; k < count; ++k) {
        ++own[chosen[k]];
      }
    }
  });
  Count* counts = call.array<Count>(1);
  std::fill_n(counts, bins, 0);
  of_threads.combine_each([&](const std::vector<Count>& own) {
    std::transform(counts, counts + bins, own.begin(), counts, std::plus<Count>());
  });
}

}  // namespace

Algorithm find_ordering(const pp_problem& problem) {
  switch (problem.algorithm) {
  case PP_ALGORITHM_SORT:
    require_integer_keys(problem);
    return with_bits(problem.types[0], []<typename Bits>(Bits) { return &sort<Bits>; });
  case PP_ALGORITHM_SEARCH:
    return with_number(problem.types[0], [&]<typename T>(T) {
      return with_bits(problem.types[2], [&]<typename Index>(Index) {
        return Call{problem}.has(PP_PROBLEM_UPPER_BOUND) ? &search<T, Index, true>
                                                         : &search<T, Index, false>;
      });
    });
  case PP_ALGORITHM_HISTOGRAM:
    require(is_floating(problem.types[0]) && problem.lengths[1] <= kMaxBins,
            "it counts only floats, in up to 4096 bins");
    return with_floating(problem.types[0], [&]<typename T>(T) {
      return with_bits(problem.types[1],
                       []<typename Count>(Count) { return &histogram<T, Count>; });
    });
  default:
    return nullptr;
  }
}

}  // namespace pp::vendor::by_tbb
