#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_output_iterator.h>

#include <cub/device/device_reduce.cuh>

#include "cuda/cub/algorithms.hpp"
#include "cuda/cub/order.cuh"

namespace pp::vendor::by_cub {
namespace {

// The least rank wins, and then the least index.
template <typename Bits>
struct Candidate {
  unsigned index;
  Bits rank;
};

template <typename T>
struct CandidateAt {
  using Bits = BitsOf<T>;

  __device__ Candidate<Bits> operator()(unsigned index) const {
    const T element = __ldg(input + index);
    if constexpr (std::is_floating_point_v<T>) {
      const T sign = flip != 0 ? -1 : 1;
      return {index, rank_of(sign * element) + 1};  // A NaN's wraps around, and so wins.
    } else {
      return {index, element ^ flip};
    }
  }

  const T* input;
  Bits flip;
};

struct Winner {
  template <typename Bits>
  __device__ Candidate<Bits> operator()(Candidate<Bits> left, Candidate<Bits> right) const {
    using Both = std::conditional_t<sizeof(Bits) == 4, std::uint64_t, unsigned __int128>;
    return (Both{right.rank} << 32 | right.index) < (Both{left.rank} << 32 | left.index) ? right
                                                                                         : left;
  }
};

struct IndexOf {
  template <typename Bits>
  __device__ std::int64_t operator()(Candidate<Bits> candidate) const {
    return candidate.index;
  }
};

}  // namespace

cudaError_t reduce(const Call& call, std::size_t& bytes) {
  return with_operator(call.problem, [&](auto zero, auto op) {
    using T = decltype(zero);
    return cub::DeviceReduce::Reduce(call.scratch(), bytes, call.array<const T>(0),
                                     call.array<T>(1), call.problem.lengths[0], op,
                                     call.scalar<T>(0), stream_of(call));
  });
}

// CUB's own ArgMin loses NaNs, and finds nothing among infinities.
cudaError_t arg_extreme(const Call& call, std::size_t& bytes) {
  const pp_problem& problem = call.problem;
  return with_number(problem.types[0], [&](auto zero) {
    using T = decltype(zero);
    using Bits = BitsOf<T>;
    const CandidateAt<T> candidate_at{call.array<const T>(0),
                                      flip_of<T>(problem.types[0], problem.op == PP_OPERATOR_MAX)};
    return cub::DeviceReduce::TransformReduce(
        call.scratch(), bytes, thrust::counting_iterator<unsigned>(0),
        thrust::make_transform_output_iterator(call.array<std::int64_t>(1), IndexOf()),
        short_length(call), Winner(), candidate_at, Candidate<Bits>{~0U, kAllBits<T>},
        stream_of(call));
  });
}

}  // namespace pp::vendor::by_cub
