#include <cub/device/device_reduce.cuh>

#include "cuda/cub/algorithms.hpp"

namespace pp::vendor::by_cub {

cudaError_t reduce_by_key(const Call& call, std::size_t& bytes) {
  require_sum(call.problem);
  // CUB keeps a run's last key, and -0.0 is not 0.0.
  require_integer_keys(call.problem);
  return with_bits(call.problem.types[0], [&](auto key) {
    return with_number(call.problem.types[1], [&](auto value) {
      using Key = decltype(key);
      using T = decltype(value);
      return cub::DeviceReduce::ReduceByKey(
          call.scratch(), bytes, call.array<const Key>(0), call.array<Key>(2),
          call.array<const T>(1), call.array<T>(3), call.array<std::int64_t>(4),
          cuda::std::plus<>(), short_length(call), stream_of(call));
    });
  });
}

}  // namespace pp::vendor::by_cub
