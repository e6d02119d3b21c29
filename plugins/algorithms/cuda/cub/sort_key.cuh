// A key whose digits are those of its rank. CUB's own floats put NaNs at both ends, ordered by
// their bits. This key also takes its sign and direction at run time, which saves two thirds of the
// code.
//
// CUB's public way to sort a type cannot make different bits tie, so this uses its inner traits.
#pragma once

#include <cub/device/device_radix_sort.cuh>

#include "cuda/cub/order.cuh"

namespace pp::vendor::by_cub {

template <typename T>
struct SortKey {
  BitsOf<T> bits;
};

// What CUB calls a decomposer. It hands it to the traits.
template <typename T>
struct Direction {
  __host__ __device__ cuda::std::tuple<BitsOf<T>&> operator()(SortKey<T>& key) const {
    return {key.bits};
  }

  BitsOf<T> flip;
};

template <typename T>
struct SortTraits {
  using bit_ordered_type = BitsOf<T>;
  using Bits = BitsOf<T>;

  struct bit_ordered_conversion_policy {
    __device__ static Bits to_bit_ordered(Direction<T>, Bits bits) { return Order<T>::code(bits); }
    __device__ static Bits from_bit_ordered(Direction<T>, Bits code) {
      return Order<T>::bits(code);
    }
  };

  // Only for CUB's descending sorts, which are not used.
  struct bit_ordered_inversion_policy {};

  struct Digits {
    __device__ std::uint32_t Digit(Bits code) const {
      return (static_cast<std::uint32_t>(Order<T>::rank(code) >> first) ^ flip) & mask;
    }

    int first;
    std::uint32_t flip;
    std::uint32_t mask;
  };

  template <typename, typename>
  using digit_extractor_t = Digits;

  template <typename>
  __device__ static Digits digit_extractor(int first, int count, Direction<T> direction) {
    return {first, static_cast<std::uint32_t>(direction.flip >> first), (1U << count) - 1};
  }

  // The last tile is padded with a key whose digits must all be the greatest.
  __device__ static Bits max_raw_binary_key(Direction<T> direction) {
    return Order<T>::bits(~direction.flip);
  }
  __device__ static Bits min_raw_binary_key(Direction<T> direction) {
    return Order<T>::bits(direction.flip);
  }

  __host__ __device__ static int default_end_bit(Direction<T>) { return 8 * sizeof(T); }
};

}  // namespace pp::vendor::by_cub

CUB_NAMESPACE_BEGIN
template <typename T>
struct detail::radix::traits_t<pp::vendor::by_cub::SortKey<T>, false>
    : pp::vendor::by_cub::SortTraits<T> {};
CUB_NAMESPACE_END
