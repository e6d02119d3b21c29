#pragma once

#include <oneapi/tbb/blocked_range.h>

#include "common/types.hpp"

namespace pp::vendor::by_tbb {

using Range = tbb::blocked_range<std::size_t>;

// A task of fewer elements costs more than it does.
constexpr std::size_t kGrain = 1 << 14;

// Of the first array.
inline Range whole(const Call& call) {
  return {0, call.problem.lengths[0], kGrain};
}

using Algorithm = void (*)(const Call&);

// Each gives null for the others' algorithms, and may decline one of its own.
Algorithm find_sum(const pp_problem& problem);
Algorithm find_indexing(const pp_problem& problem);
Algorithm find_ordering(const pp_problem& problem);
Algorithm find_random(const pp_problem& problem);

}  // namespace pp::vendor::by_tbb
