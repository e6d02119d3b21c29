#include <cub/device/device_scan.cuh>

#include "cuda/cub/algorithms.hpp"

namespace pp::vendor::by_cub {

cudaError_t segmented_scan(const Call& call, std::size_t& bytes) {
  require_sum(call.problem);
  require_integer_keys(call.problem);
  return with_bits(call.problem.types[0], [&](auto key) {
    return with_number(call.problem.types[1], [&](auto value) {
      using T = decltype(value);
      const auto* keys = call.array<const decltype(key)>(0);
      const T* input = call.array<const T>(1);
      T* output = call.array<T>(2);
      const cuda::std::plus<> sum;
      const cuda::std::equal_to<> equal;
      const int length = short_length(call);
      return call.has(PP_PROBLEM_EXCLUSIVE)
                 ? cub::DeviceScan::ExclusiveScanByKey(call.scratch(), bytes, keys, input, output,
                                                       sum, call.scalar<T>(0), length, equal,
                                                       stream_of(call))
                 : cub::DeviceScan::InclusiveScanByKey(call.scratch(), bytes, keys, input, output,
                                                       sum, length, equal, stream_of(call));
    });
  });
}

}  // namespace pp::vendor::by_cub
