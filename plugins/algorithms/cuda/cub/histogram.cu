#include <thrust/iterator/transform_iterator.h>

#include <cub/device/device_histogram.cuh>

#include "cuda/cub/algorithms.hpp"

namespace pp::vendor::by_cub {
namespace {

// With more, CUB counts in global memory, with a copy of every bin for each block.
constexpr std::uint64_t kMaxBins = 256;

// CUB multiplies by a reciprocal, which moves the edges of bins. So it is given bin numbers, as
// floats, for which it has no 64-bit division.
template <typename T>
struct BinOf {
  __device__ float operator()(T element) const {
    if constexpr (std::is_floating_point_v<T>) {
      return static_cast<float>(floor((element - lower) / width));
    } else {
      return (element ^ bias) < (lower ^ bias) ? -1 : static_cast<float>((element - lower) / width);
    }
  }

  T lower;
  T width;
  BitsOf<T> bias;
};

}  // namespace

cudaError_t histogram(const Call& call, std::size_t& bytes) {
  const pp_problem& problem = call.problem;
  require(problem.lengths[1] <= kMaxBins, "it takes up to 256 bins");
  require(!is_wide(problem.types[1]), "it takes only 32-bit counts");
  const int bins = static_cast<int>(problem.lengths[1]);
  return with_number(problem.types[0], [&](auto zero) {
    using T = decltype(zero);
    const BinOf<T> bin_of{call.scalar<T>(0), call.scalar<T>(1),
                          sign_bias<BitsOf<T>>(problem.types[0])};
    return cub::DeviceHistogram::HistogramEven(
        call.scratch(), bytes, thrust::make_transform_iterator(call.array<const T>(0), bin_of),
        call.array<unsigned>(1), bins + 1, 0.0F, static_cast<float>(bins), short_length(call),
        stream_of(call));
  });
}

}  // namespace pp::vendor::by_cub
