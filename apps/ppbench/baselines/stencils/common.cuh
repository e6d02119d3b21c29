// What the tuned stencil kernels share. They are compiled for a type REAL, a number of POINTS and a
// square or cubic grid whose EDGE is a power of two.
//
// Each kernel is `run(in, out, chunk)`. The outer cells of `out` must equal those of `in`.
#pragma once

#define UNROLLED _Pragma("unroll")

constexpr int kRadius = POINTS == 13 ? 2 : 1;
constexpr int kEdge = EDGE;
// Whether every point lies on an axis.
constexpr bool kIsStar = POINTS <= 13;
constexpr int kWarp = 32;
constexpr unsigned kAllLanes = ~0u;
constexpr int kVector = 16 / sizeof(REAL);

// Two dimensions use z and x.
__device__ constexpr bool has_point(int z, int y, int x) {
  const int axes = (z != 0) + (y != 0) + (x != 0);
  return axes <= (POINTS == 27 ? 3 : POINTS == 19 ? 2 : 1);
}

// No two are equal, so there is no symmetry to exploit. They add up to 1.
__device__ constexpr REAL weight(int z, int y, int x) {
  return REAL((1 + 0.01 * ((z + 2) * 25 + (y + 2) * 5 + x + 2)) / (1.62 * POINTS));
}

__device__ constexpr int round_up_to_vectors(int cells) {
  return (cells + kVector - 1) / kVector * kVector;
}

struct __align__(16) Vector {
  REAL cell[kVector];
};

union VectorBits {
  int4 bits;
  Vector vector;
};

__device__ __forceinline__ int clamped(int index) {
  return min(max(index, 0), kEdge - 1);
}

__device__ __forceinline__ Vector load(const REAL* address) {
  VectorBits value;
  value.bits = __ldg(reinterpret_cast<const int4*>(address));
  return value.vector;
}

// With STREAMS, the cache is told that nothing will read it soon.
__device__ __forceinline__ void store(REAL* address, Vector vector) {
  VectorBits value;
  value.vector = vector;
#if STREAMS
  __stcs(reinterpret_cast<int4*>(address), value.bits);
#else
  *reinterpret_cast<int4*>(address) = value.bits;
#endif
}

// Whether cell `e` of a vector is one of the fixed cells at either end of a row.
__device__ __forceinline__ bool is_fixed_column(int e, bool starts_row, bool ends_row) {
  return (e < kRadius && starts_row) || (e >= kVector - kRadius && ends_row);
}

// Adds the terms of plane `z` to `sum`, for cell `e` of row `j` of a patch with a halo.
template <typename Patch>
__device__ __forceinline__ REAL add_plane(REAL sum, int z, const Patch& patch, int j, int e) {
  UNROLLED for (int y = -kRadius; y <= kRadius; y++) {
    UNROLLED for (int x = -kRadius; x <= kRadius; x++) {
      if (has_point(z, y, x)) {
        sum += weight(z, y, x) * patch[j + kRadius + y][e + kRadius + x];
      }
    }
  }
  return sum;
}
