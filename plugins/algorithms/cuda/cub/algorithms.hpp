// Like CUB's own functions, each of these only sets `bytes` when the call has no scratch.
#pragma once

#include <cuda_runtime_api.h>

#include "common/types.hpp"

namespace pp::vendor::by_cub {

inline cudaStream_t stream_of(const Call& call) {
  return static_cast<cudaStream_t>(call.stream);
}

// Below 2^31, even when CUB rounds it up to whole tiles.
constexpr std::uint64_t kShortLength = (1U << 31) - (1U << 24);

// For the algorithms that 64-bit offsets would slow down, or that are wrong with them.
inline int short_length(const Call& call) {
  require(call.problem.lengths[0] <= kShortLength, "it takes up to 2^31 - 2^24 elements here");
  return static_cast<int>(call.problem.lengths[0]);
}

cudaError_t random(const Call& call, std::size_t& bytes);
cudaError_t reduce(const Call& call, std::size_t& bytes);
cudaError_t arg_extreme(const Call& call, std::size_t& bytes);
cudaError_t scan(const Call& call, std::size_t& bytes);
cudaError_t segmented_scan(const Call& call, std::size_t& bytes);
cudaError_t histogram(const Call& call, std::size_t& bytes);
cudaError_t select(const Call& call, std::size_t& bytes);
cudaError_t unique(const Call& call, std::size_t& bytes);
cudaError_t reduce_by_key(const Call& call, std::size_t& bytes);
cudaError_t sort(const Call& call, std::size_t& bytes);

// Fails if the current card cannot run this build.
cudaError_t find_code();

}  // namespace pp::vendor::by_cub
