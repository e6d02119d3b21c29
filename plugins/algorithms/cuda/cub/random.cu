// cuRAND's generators deal their blocks out in another order, so this calls its Philox directly.
#include "cuda/cub/algorithms.hpp"

#if __has_include(<curand_philox4x32_x.h>)
#include <curand_philox4x32_x.h>

namespace pp::vendor::by_cub {
namespace {

constexpr unsigned kLanes = 256;
constexpr std::uint64_t kBlocksPerLane = 4;

template <typename T>
struct alignas(16) Block {
  static constexpr unsigned kLength = 16 / sizeof(T);
  T elements[kLength];
};

template <typename T>
__device__ Block<T> draw_block(uint2 key, std::uint64_t index) {
  const uint4 counter = {static_cast<unsigned>(index), static_cast<unsigned>(index >> 32), 0, 0};
  const uint4 drawn = curand_Philox4x32_10(counter, key);
  const std::uint64_t words[] = {drawn.x, drawn.y, drawn.z, drawn.w};
  Block<T> block;
  for (unsigned k = 0; k < block.kLength; ++k) {
    if constexpr (sizeof(T) == 4) {
      const unsigned bits = words[k];
      block.elements[k] = std::is_integral_v<T> ? T(bits) : T((bits >> 8) * 0x1p-24F);
    } else {
      const std::uint64_t bits = words[2 * k] | words[2 * k + 1] << 32;
      block.elements[k] = std::is_integral_v<T> ? T(bits) : T((bits >> 11) * 0x1p-53);
    }
  }
  return block;
}

// The output starts `phase` elements into its first block. IsEven: it is made of aligned blocks.
template <typename T, bool IsEven>
__global__ void draw(T* output, std::uint64_t length, uint2 key, std::uint64_t first_block,
                     unsigned phase) {
  constexpr unsigned kLength = Block<T>::kLength;
#pragma unroll
  for (unsigned turn = 0; turn < kBlocksPerLane; ++turn) {
    const std::uint64_t index = (blockIdx.x * kBlocksPerLane + turn) * kLanes + threadIdx.x;
    const Block<T> block = draw_block<T>(key, first_block + index);
    if (IsEven && index < length / kLength) {
      reinterpret_cast<Block<T>*>(output)[index] = block;
    }
    for (unsigned k = 0; !IsEven && k < kLength; ++k) {
      // One before the start wraps around.
      if (const std::uint64_t i = index * kLength + k - phase; i < length) {
        output[i] = block.elements[k];
      }
    }
  }
}

}  // namespace

cudaError_t random(const Call& call, std::size_t&) {
  if (call.scratch() == nullptr) {
    return cudaSuccess;
  }
  return with_number(call.problem.types[0], [&](auto zero) {
    using T = decltype(zero);
    constexpr unsigned kLength = Block<T>::kLength;
    constexpr std::uint64_t kTile = kLanes * kBlocksPerLane * kLength;
    const auto seed = call.scalar<std::uint64_t>(0);
    const auto first = call.scalar<std::uint64_t>(1);
    const uint2 key = {static_cast<unsigned>(seed), static_cast<unsigned>(seed >> 32)};
    const std::uint64_t length = call.problem.lengths[0];
    const unsigned phase = first % kLength;
    const bool is_even = phase == 0 && length % kLength == 0 && call.problem.alignments[0] == 16;
    const auto kernel = is_even ? draw<T, true> : draw<T, false>;
    const auto groups = static_cast<unsigned>((length + phase + kTile - 1) / kTile);
    kernel<<<groups, kLanes, 0, stream_of(call)>>>(call.array<T>(0), length, key, first / kLength,
                                                   phase);
    return cudaPeekAtLastError();
  });
}

}  // namespace pp::vendor::by_cub

#else

cudaError_t pp::vendor::by_cub::random(const Call&, std::size_t&) {
  decline("it was built without cuRAND's headers");
}

#endif
