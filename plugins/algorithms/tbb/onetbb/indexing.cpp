// Gather and scatter, which keep many cache misses in flight at once.
#include <oneapi/tbb/parallel_for.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "tbb/onetbb/algorithms.hpp"

namespace pp::vendor::by_tbb {
namespace {

constexpr std::size_t kScatterAhead = 48;
constexpr std::size_t kGatherBlock = 256;
constexpr std::size_t kVectorBytes = 16;

template <typename Index>
Index greatest_of_block(const Index* indices) {
  Index greatest = 0;
#pragma GCC unroll 8
  for (std::size_t i = 0; i < kGatherBlock; ++i) {
    greatest = std::max(greatest, indices[i]);
  }
  return greatest;
}

template <typename T, typename Index, std::size_t... Lane>
void gather_vector(const T* input, const Index* indices, T* output, std::index_sequence<Lane...>) {
  using Vector [[gnu::vector_size(kVectorBytes)]] = T;
  const Vector elements = {input[indices[Lane]]...};
  std::memcpy(output, &elements, sizeof elements);
}

// A core overlaps the misses of as many elements as fit its window of instructions. So indices
// are checked beforehand, and elements are stored a vector at a time.
template <typename T, typename Index>
bool gather(const T* input, const Index* indices, T* output, std::uint64_t extent, Range range) {
  constexpr std::size_t kLanes = kVectorBytes / sizeof(T);
  const std::size_t end = range.end();
  std::size_t i = range.begin();
  while (i + kGatherBlock <= end && greatest_of_block(indices + i) < extent) {
#pragma GCC unroll 4
    for (std::size_t j = 0; j < kGatherBlock; j += kLanes) {
      gather_vector(input, indices + i + j, output + i + j, std::make_index_sequence<kLanes>());
    }
    i += kGatherBlock;
  }
  bool are_valid = true;
  for (; i < end; ++i) {
    if (indices[i] < extent) {
      output[i] = input[indices[i]];
    } else {
      are_valid = false;
    }
  }
  return are_valid;
}

#ifdef __x86_64__
// For its unsigned maximum and its loads into a lane. Its own gather is slower on AMD's cores.
template <typename T, typename Index>
[[gnu::target("avx2"), gnu::flatten]] bool gather_in_avx2(const T* input, const Index* indices,
                                                          T* output, std::uint64_t extent,
                                                          Range range) {
  return gather(input, indices, output, extent, range);
}
#endif

template <typename T, typename Index>
bool scatter(const T* input, const Index* indices, T* output, std::uint64_t extent, Range range) {
  const std::size_t end = range.end();
  bool are_valid = true;
  for (std::size_t i = range.begin(); i < end; ++i) {
    // A prefetch of any address is harmless.
    const std::uintptr_t later = reinterpret_cast<std::uintptr_t>(output) +
                                 indices[std::min(i + kScatterAhead, end - 1)] * sizeof(T);
    __builtin_prefetch(reinterpret_cast<const void*>(later), 0, 2);
    if (const Index index = indices[i]; index < extent) {
      output[index] = input[i];
    } else {
      are_valid = false;
    }
  }
  return are_valid;
}

template <typename T, typename Index, auto MoveRange>
void move(const Call& call) {
  const pp_problem& problem = call.problem;
  const std::size_t indexed = problem.algorithm == PP_ALGORITHM_SCATTER ? 2 : 0;
  const std::uint64_t extent = reachable<Index>(problem.lengths[indexed], problem.types[1]);
  tbb::parallel_for(Range(0, problem.lengths[1], kGrain), [&](const Range& range) {
    const bool are_valid =
        MoveRange(call.array<T>(0), call.array<Index>(1), call.array<T>(2), extent, range);
    if (!are_valid && call.has(PP_PROBLEM_CHECKED)) {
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
#ifdef __x86_64__
      if (!is_scatter && __builtin_cpu_supports("avx2")) {
        return &move<T, Index, gather_in_avx2<T, Index>>;
      }
#endif
      return is_scatter ? &move<T, Index, scatter<T, Index>> : &move<T, Index, gather<T, Index>>;
    });
  });
}

}  // namespace pp::vendor::by_tbb
