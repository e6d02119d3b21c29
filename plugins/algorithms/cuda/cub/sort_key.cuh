// A key whose digits are those of its rank. CUB's own floats put NaNs at both ends, ordered by
// their bits. This key also takes its sign and direction at run time, which saves two thirds of the
// code.
//
// CUB's public way to sort a type cannot make different bits tie, so this uses its inner traits.
#pragma once

#include <cub/device/device_radix_sort.cuh>
#include <cuda/std/limits>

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

// One that the compiler knows.
template <typename T>
struct Ascending : Direction<T> {
  static constexpr BitsOf<T> flip = 0;
};

template <typename T>
struct SortTraits {
  using bit_ordered_type = BitsOf<T>;
  using Bits = BitsOf<T>;

  using Limits = cuda::std::numeric_limits<T>;
  static constexpr bool kIsFloat = std::is_floating_point_v<T>;

  struct bit_ordered_conversion_policy {
    __device__ static Bits to_bit_ordered(Direction<T>, Bits bits) { return bits; }
    __device__ static Bits from_bit_ordered(Direction<T>, Bits bits) { return bits; }
  };

  // Only for CUB's descending sorts, which are not used.
  struct bit_ordered_inversion_policy {};

  struct Digits {
    __device__ std::uint32_t Digit(Bits bits) const {
      const Bits rank = rank_of(cuda::std::bit_cast<T>(bits)) - least;
      return (static_cast<std::uint32_t>(rank >> first) ^ flip) & mask;
    }

    Bits least;
    int first;
    std::uint32_t flip;
    std::uint32_t mask;
  };

  template <typename, typename>
  using digit_extractor_t = Digits;

  // The last tile is padded with a key whose digits must all be the greatest. So descending floats
  // are ranked from minus infinity.
  template <typename, typename AnyDirection>
  __device__ static Digits digit_extractor(int first, int count, AnyDirection direction) {
    const Bits least = kIsFloat ? direction.flip & rank_of<T>(-Limits::infinity()) : 0;
    return {least, first, static_cast<std::uint32_t>(direction.flip >> first), (1U << count) - 1};
  }

  __device__ static Bits max_raw_binary_key(Direction<T> direction) {
    const T last = direction.flip != 0 ? -Limits::infinity() : Limits::quiet_NaN();
    return kIsFloat ? cuda::std::bit_cast<Bits>(last) : ~direction.flip;
  }

  __device__ static Bits min_raw_binary_key(Direction<T> direction) {
    return max_raw_binary_key({~direction.flip});
  }

  __host__ __device__ static int default_end_bit(Direction<T>) { return 8 * sizeof(T); }
};

}  // namespace pp::vendor::by_cub

CUB_NAMESPACE_BEGIN
template <typename T>
struct detail::radix::traits_t<pp::vendor::by_cub::SortKey<T>, false>
    : pp::vendor::by_cub::SortTraits<T> {};

// Floats need more registers, and so have smaller tiles.
template <typename T, typename Value, typename Offset>
struct detail::radix::policy_hub<pp::vendor::by_cub::SortKey<T>, Value, Offset>
    : policy_hub<T, Value, Offset> {};
CUB_NAMESPACE_END
