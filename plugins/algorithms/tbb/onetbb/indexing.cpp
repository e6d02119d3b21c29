// Gather and scatter, which fetch ahead so that their cache misses overlap.
#include <oneapi/tbb/parallel_for.h>

#include <algorithm>

#include "tbb/onetbb/algorithms.hpp"

namespace pp::vendor::by_tbb {
namespace {

constexpr std::size_t kAhead = 48;

template <typename T, typename Index, bool IsScatter>
void move(const Call& call) {
  const pp_problem& problem = call.problem;
  tbb::parallel_for(Range(0, problem.lengths[1], kGrain), [&](const Range& range) {
    const T* input = call.array<T>(0);
    const Index* indices = call.array<Index>(1);
    T* output = call.array<T>(2);
    const auto indexed = reinterpret_cast<std::uintptr_t>(IsScatter ? output : input);
    const std::uint64_t extent =
        reachable<Index>(problem.lengths[IsScatter ? 2 : 0], problem.types[1]);
    const std::size_t end = range.end();
    bool has_fault = false;
    for (std::size_t i = range.begin(); i < end; ++i) {
      // A prefetch of any address is harmless.
      const std::uintptr_t later = indexed + indices[std::min(i + kAhead, end - 1)] * sizeof(T);
      __builtin_prefetch(reinterpret_cast<const void*>(later), 0, 2);
      const Index index = indices[i];
      if (index >= extent) {
        has_fault = true;
      } else if (IsScatter) {
        output[index] = input[i];
      } else {
        output[i] = input[index];
      }
    }
    if (has_fault && call.has(PP_PROBLEM_CHECKED)) {
      raise_fault(call, 3);
    }
  });
}

}  // namespace

Algorithm find_indexing(const pp_problem& problem) {
  const bool is_scatter = problem.algorithm == PP_ALGORITHM_SCATTER;
  if (!is_scatter && problem.algorithm != PP_ALGORITHM_GATHER) {
    return nullptr;
  }
  return with_bits(problem.types[0], [&]<typename T>(T) {
    return with_bits(problem.types[1], [&]<typename Index>(Index) {
      return is_scatter ? &move<T, Index, true> : &move<T, Index, false>;
    });
  });
}

}  // namespace pp::vendor::by_tbb
