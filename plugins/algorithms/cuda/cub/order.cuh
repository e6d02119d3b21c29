// The order of algorithms.h, as the order of unsigned integers.
#pragma once

#include <cuda/std/bit>
#include <cuda/std/functional>

#include "common/types.hpp"

namespace pp::vendor::by_cub {

template <typename T>
constexpr BitsOf<T> kAllBits = ~BitsOf<T>{0};

// T is a float or an unsigned integer. Elements that tie have one rank. That of NaNs is all ones,
// and no float's is zero.
template <typename T>
__device__ BitsOf<T> rank_of(T element) {
  if constexpr (std::is_floating_point_v<T>) {
    using Bits = BitsOf<T>;
    constexpr Bits kSign = Bits{1} << (8 * sizeof(T) - 1);
    // This makes -0.0 positive. In single precision CUDA also makes every NaN 0x7fffffff.
    const auto bits = cuda::std::bit_cast<std::make_signed_t<Bits>>(element + T{0});
    const Bits rank = bits ^ ((bits >> (8 * sizeof(T) - 1)) | kSign);
    return sizeof(T) == 8 && element != element ? kAllBits<T> : rank;
  } else {
    return element;
  }
}

// Turns ranks, by exclusive or, into those of the elements' own type, or into their reverse.
template <typename T>
BitsOf<T> flip_of(pp_type type, bool is_reversed) {
  return sign_bias<BitsOf<T>>(type) ^ (is_reversed ? kAllBits<T> : 0);
}

// The lesser or the greater of two elements. A NaN wins.
template <typename T>
struct Extreme {
  explicit Extreme(const pp_problem& problem)
      : flip(flip_of<T>(problem.types[0], problem.op == PP_OPERATOR_MAX)) {}

  __device__ T operator()(T left, T right) const {
    if constexpr (std::is_floating_point_v<T>) {
      const T sign = flip != 0 ? -1 : 1;
      return right != right || sign * right < sign * left ? right : left;
    } else {
      return (right ^ flip) < (left ^ flip) ? right : left;
    }
  }

  BitsOf<T> flip;
};

// Calls body(zero, operator).
template <typename Body>
auto with_operator(const pp_problem& problem, const Body& body) {
  const bool is_sum = problem.op == PP_OPERATOR_SUM;
  require(is_sum || problem.op == PP_OPERATOR_MIN || problem.op == PP_OPERATOR_MAX,
          "it takes only sums, minima and maxima");
  return with_number(problem.types[0], [&](auto zero) {
    // CUB's tunings know this type of sum.
    return is_sum ? body(zero, cuda::std::plus<>()) : body(zero, Extreme<decltype(zero)>(problem));
  });
}

}  // namespace pp::vendor::by_cub
