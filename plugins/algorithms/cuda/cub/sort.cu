#include "cuda/cub/algorithms.hpp"
#include "cuda/cub/sort_key.cuh"

namespace pp::vendor::by_cub {
namespace {

constexpr std::size_t kAlignment = 256;

// An array, and the second copy in scratch that passes alternate with.
template <typename T>
struct Alternating {
  Alternating(const Call& call, std::size_t index, std::size_t& scratch_used)
      : size(call.problem.lengths[index] * sizeof(T)),
        buffers(call.array<T>(index), reinterpret_cast<T*>(scratch_at(call, scratch_used))) {
    scratch_used += cuda::ceil_div(size, kAlignment) * kAlignment;
  }

  static char* scratch_at(const Call& call, std::size_t offset) {
    return call.scratch() != nullptr ? static_cast<char*>(call.scratch()) + offset : nullptr;
  }

  // Short arrays take one pass, and so end in scratch.
  cudaError_t bring_back(cudaStream_t stream) {
    return buffers.selector == 0 ? cudaSuccess
                                 : cudaMemcpyAsync(buffers.Alternate(), buffers.Current(), size,
                                                   cudaMemcpyDeviceToDevice, stream);
  }

  std::size_t size;
  cub::DoubleBuffer<T> buffers;
};

template <typename T, typename... Arrays>
cudaError_t sort_arrays(const Call& call, std::size_t& bytes, std::size_t used, Arrays... arrays) {
  const Direction<T> direction{flip_of<T>(call.problem.types[0], call.has(PP_PROBLEM_DESCENDING))};
  void* const scratch = Alternating<T>::scratch_at(call, used);
  std::size_t rest = scratch != nullptr ? bytes - used : 0;
  cudaError_t status = cudaSuccess;
  if constexpr (sizeof...(arrays) == 1) {
    status = cub::DeviceRadixSort::SortKeys(scratch, rest, arrays.buffers...,
                                            call.problem.lengths[0], direction, stream_of(call));
  } else {
    status = cub::DeviceRadixSort::SortPairs(scratch, rest, arrays.buffers..., short_length(call),
                                             direction, stream_of(call));
  }
  bytes = used + rest;
  ((status = status == cudaSuccess ? arrays.bring_back(stream_of(call)) : status), ...);
  return status;
}

}  // namespace

cudaError_t sort(const Call& call, std::size_t& bytes) {
  return with_number(call.problem.types[0], [&](auto zero) {
    using T = decltype(zero);
    std::size_t used = 0;
    const Alternating<SortKey<T>> keys(call, 0, used);
    if (call.problem.algorithm == PP_ALGORITHM_SORT) {
      return sort_arrays<T>(call, bytes, used, keys);
    }
    return with_bits(call.problem.types[1], [&](auto value) {
      const Alternating<decltype(value)> values(call, 1, used);
      return sort_arrays<T>(call, bytes, used, keys, values);
    });
  });
}

}  // namespace pp::vendor::by_cub
