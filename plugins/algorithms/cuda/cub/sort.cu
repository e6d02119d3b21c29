#include "cuda/cub/algorithms.hpp"
#include "cuda/cub/sort_key.cuh"

namespace pp::vendor::by_cub {
namespace {

constexpr std::size_t kAlignment = 256;

char* scratch_at(const Call& call, std::size_t offset) {
  return call.scratch() != nullptr ? static_cast<char*>(call.scratch()) + offset : nullptr;
}

// An array, and the second copy in scratch that passes alternate with.
template <typename T>
struct Alternating {
  Alternating(const Call& call, std::size_t index, std::size_t& scratch_used)
      : size(call.problem.lengths[index] * sizeof(T)),
        buffers(call.array<T>(index), reinterpret_cast<T*>(scratch_at(call, scratch_used))) {
    scratch_used += cuda::ceil_div(size, kAlignment) * kAlignment;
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

// `used` is what the arrays take of the scratch.
template <typename Length, typename AnyDirection, typename... Arrays>
cudaError_t sort_arrays(const Call& call, std::size_t& bytes, std::size_t used, Length length,
                        AnyDirection direction, Arrays... arrays) {
  void* const scratch = scratch_at(call, used);
  std::size_t rest = scratch != nullptr ? bytes - used : 0;
  cudaError_t status = cudaSuccess;
  if constexpr (sizeof...(arrays) == 1) {
    status = cub::DeviceRadixSort::SortKeys(scratch, rest, arrays.buffers..., length, direction,
                                            stream_of(call));
  } else {
    status = cub::DeviceRadixSort::SortPairs(scratch, rest, arrays.buffers..., length, direction,
                                             stream_of(call));
  }
  bytes = used + rest;
  ((status = status == cudaSuccess ? arrays.bring_back(stream_of(call)) : status), ...);
  return status;
}

}  // namespace

cudaError_t sort(const Call& call, std::size_t& bytes) {
  const pp_problem& problem = call.problem;
  return with_number(problem.types[0], [&](auto zero) {
    using T = decltype(zero);
    const Direction<T> direction{flip_of<T>(problem.types[0], call.has(PP_PROBLEM_DESCENDING))};
    std::size_t used = 0;
    const Alternating<SortKey<T>> keys(call, 0, used);
    if (problem.algorithm == PP_ALGORITHM_SORT_BY_KEY) {
      return with_bits(problem.types[1], [&](auto value) {
        const Alternating<decltype(value)> values(call, 1, used);
        return sort_arrays(call, bytes, used, short_length(call), direction, keys, values);
      });
    }
    // Floats have no register to spare for a direction or a long offset.
    if constexpr (std::is_same_v<T, float>) {
      if (direction.flip == 0 && problem.lengths[0] <= kShortLength) {
        return sort_arrays(call, bytes, used, short_length(call), Ascending<T>(), keys);
      }
    }
    return sort_arrays(call, bytes, used, problem.lengths[0], direction, keys);
  });
}

}  // namespace pp::vendor::by_cub
