#pragma once

#include <oneapi/tbb/blocked_range.h>

#include <algorithm>
#include <atomic>

#include "common/types.hpp"

namespace pp::vendor::by_tbb {

using Range = tbb::blocked_range<std::size_t>;

// A task of fewer elements costs more than it does.
constexpr std::size_t kGrain = 1 << 14;

// Of the first array.
inline Range whole(const Call& call) {
  return {0, call.problem.lengths[0], kGrain};
}

// Indices are read as unsigned, so negative ones lie at or past the extent that this gives.
template <typename Index>
std::uint64_t reachable(std::uint64_t extent, pp_type index_type) {
  const auto first_negative = sign_bias<Index>(index_type);
  return first_negative != 0 ? std::min<std::uint64_t>(extent, first_negative) : extent;
}

inline void raise_fault(const Call& call, std::size_t array) {
  std::atomic_ref(*call.array<std::int32_t>(array)).store(1, std::memory_order_relaxed);
}

using Algorithm = void (*)(const Call&);

// Each gives null for the others' algorithms, and may decline one of its own.
Algorithm find_sum(const pp_problem& problem);
Algorithm find_indexing(const pp_problem& problem);
Algorithm find_ordering(const pp_problem& problem);
Algorithm find_random(const pp_problem& problem);
Algorithm find_sparse(const pp_problem& problem);

// Of an SpMV, on average.
bool has_short_rows(const pp_problem& problem);

}  // namespace pp::vendor::by_tbb
