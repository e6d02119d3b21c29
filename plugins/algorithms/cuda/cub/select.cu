#include <cub/device/device_select.cuh>

#include "cuda/cub/algorithms.hpp"

namespace pp::vendor::by_cub {

// CUB 3.0 accepts longer arrays, but overflows an index in the last tile below 2^31.
cudaError_t select(const Call& call, std::size_t& bytes) {
  return with_bits(call.problem.types[0], [&](auto element) {
    return with_flag(call.problem.types[1], [&](auto flag) {
      using T = decltype(element);
      return cub::DeviceSelect::Flagged(
          call.scratch(), bytes, call.array<const T>(0), call.array<const decltype(flag)>(1),
          call.array<T>(2), call.array<std::int64_t>(3), short_length(call), stream_of(call));
    });
  });
}

cudaError_t unique(const Call& call, std::size_t& bytes) {
  return with_number(call.problem.types[0], [&](auto element) {
    using T = decltype(element);
    return cub::DeviceSelect::Unique(call.scratch(), bytes, call.array<const T>(0),
                                     call.array<T>(1), call.array<std::int64_t>(2),
                                     short_length(call), stream_of(call));
  });
}

}  // namespace pp::vendor::by_cub
