#include <cub/device/device_scan.cuh>

#include "cuda/cub/algorithms.hpp"
#include "cuda/cub/order.cuh"

namespace pp::vendor::by_cub {

cudaError_t scan(const Call& call, std::size_t& bytes) {
  return with_operator(call.problem, [&](auto zero, auto op) {
    using T = decltype(zero);
    const T* input = call.array<const T>(0);
    T* output = call.array<T>(1);
    const std::uint64_t length = call.problem.lengths[0];
    return call.has(PP_PROBLEM_EXCLUSIVE)
               ? cub::DeviceScan::ExclusiveScan(call.scratch(), bytes, input, output, op,
                                                call.scalar<T>(0), length, stream_of(call))
               : cub::DeviceScan::InclusiveScan(call.scratch(), bytes, input, output, op, length,
                                                stream_of(call));
  });
}

}  // namespace pp::vendor::by_cub
