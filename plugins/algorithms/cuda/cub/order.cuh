// The order of algorithms.h, as the order of unsigned integers.
#pragma once

#include <cuda/std/functional>
#include <cuda/std/limits>

#include "common/types.hpp"

namespace pp::vendor::by_cub {

template <typename T>
using BitsOf = std::conditional_t<sizeof(T) == 8, std::uint64_t, std::uint32_t>;

// T is a float or an unsigned integer. An element's *code* can be turned back into its bits, and
// its *rank* is the same for elements that tie. An integer is its own code and rank.
template <typename T>
struct Order {
  using Bits = BitsOf<T>;
  static constexpr bool kIsFloat = std::is_floating_point_v<T>;
  static constexpr Bits kAll = ~Bits{0};
  static constexpr Bits kSign = ~(kAll >> 1);
  // The NaNs of one sign. Codes start at minus infinity, which wraps the negative ones to the top.
  static constexpr Bits kNans = (Bits{1} << (cuda::std::numeric_limits<T>::digits - 1)) - 1;
  static constexpr Bits kZero = kSign - kNans;

  __device__ static Bits code(Bits bits) {
    return kIsFloat ? (bits ^ ((bits & kSign) != 0 ? kAll : kSign)) - kNans : bits;
  }

  __device__ static Bits bits(Bits code) {
    const Bits flipped = code + kNans;
    return kIsFloat ? flipped ^ ((flipped & kSign) != 0 ? kSign : kAll) : code;
  }

  __device__ static Bits rank(Bits code) {
    if constexpr (kIsFloat) {
      const Bits number = code == kZero - 1 ? kZero : code;
      return code > kAll - 2 * kNans ? kAll : number;
    } else {
      return code;
    }
  }
};

// Turns ranks, by exclusive or, into those of the elements' own type, or into their reverse.
template <typename T>
BitsOf<T> flip_of(pp_type type, bool is_reversed) {
  return sign_bias<BitsOf<T>>(type) ^ (is_reversed ? Order<T>::kAll : 0);
}

// The lesser or the greater of two elements. A NaN wins.
template <typename T>
struct Extreme {
  explicit Extreme(const pp_problem& problem)
      : flip(flip_of<T>(problem.types[0], problem.op == PP_OPERATOR_MAX)) {}

  __device__ T operator()(T left, T right) const {
    if constexpr (Order<T>::kIsFloat) {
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
