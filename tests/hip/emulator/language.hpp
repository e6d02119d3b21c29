// As much of HIP as perfport prints, for the host's C++ compiler. It has what ROCm 5 has and no
// more: no __shfl_xor_sync, and no shuffle of narrow types.
#pragma once

#include "kernel.hpp"

using size_t = decltype(sizeof 0);

static pp::emulator::Lane pp_lane;

#define __global__
#define __device__
#define __forceinline__ inline
#define __launch_bounds__(lanes)
#define __shared__ static __attribute__((section("pp_shared")))
#define threadIdx pp_lane.thread
#define blockIdx pp_lane.block
#define blockDim pp_lane.block_size
#define gridDim pp_lane.grid_size
#define __syncthreads() pp_lane.barrier(__LINE__)

// The linker defines these, if there is such a section.
extern "C" __attribute__((weak, visibility("hidden"))) char __start_pp_shared[], __stop_pp_shared[];

template <typename T>
T __shfl_xor(T value, int distance, int line = __builtin_LINE()) {
  static_assert(sizeof value >= 4);
  unsigned long long bits = 0;
  __builtin_memcpy(&bits, &value, sizeof value);
  bits = pp_lane.shuffle(bits, distance, line);
  __builtin_memcpy(&value, &bits, sizeof value);
  return value;
}

// Lanes take turns, so nothing comes between a load and a store.
template <typename T>
T atomicAdd(T* place, decltype(+T()) amount) {
  const T old = *place;
  *place = old + amount;
  return old;
}

template <typename T>
T atomicCAS(T* place, decltype(+T()) expected, decltype(+T()) wanted) {
  const T old = *place;
  *place = old == expected ? wanted : old;
  return old;
}

#define __float_as_uint(x) __builtin_bit_cast(unsigned, (float)(x))
#define __uint_as_float(x) __builtin_bit_cast(float, (unsigned)(x))
#define __double_as_longlong(x) __builtin_bit_cast(long long, (double)(x))
#define __longlong_as_double(x) __builtin_bit_cast(double, (long long)(x))

// <math.h> would double the time of a compilation.
#define PP_MATH(name)                         \
  extern "C" decltype(__builtin_##name) name; \
  extern "C" decltype(__builtin_##name##f) name##f;
#define rsqrtf(x) (1 / __builtin_sqrtf(x))
#define rsqrt(x) (1 / __builtin_sqrt(x))
// clang-format off
PP_MATH(fabs) PP_MATH(fmin) PP_MATH(fmax) PP_MATH(fdim) PP_MATH(copysign) PP_MATH(fma)
PP_MATH(floor) PP_MATH(ceil) PP_MATH(trunc) PP_MATH(round) PP_MATH(rint) PP_MATH(fmod)
PP_MATH(remainder) PP_MATH(nextafter) PP_MATH(ldexp) PP_MATH(logb) PP_MATH(sqrt) PP_MATH(cbrt)
PP_MATH(hypot) PP_MATH(pow) PP_MATH(exp) PP_MATH(exp2) PP_MATH(expm1) PP_MATH(log) PP_MATH(log2)
PP_MATH(log10) PP_MATH(log1p) PP_MATH(sin) PP_MATH(cos) PP_MATH(tan) PP_MATH(asin) PP_MATH(acos)
PP_MATH(atan) PP_MATH(atan2) PP_MATH(sinh) PP_MATH(cosh) PP_MATH(tanh) PP_MATH(asinh)
PP_MATH(acosh) PP_MATH(atanh) PP_MATH(erf) PP_MATH(erfc) PP_MATH(tgamma) PP_MATH(lgamma)
    // clang-format on

    template <auto kEntry, typename... Parameters>
    constexpr pp::emulator::Kernel pp_describe(void (*)(Parameters...), unsigned max_group_size) {
  // The elements of a braced list are evaluated in order.
  struct Call {
    Call(Parameters... values) { kEntry(values...); }
  };
  return {[](void** next) { Call{*static_cast<Parameters*>(*next++)...}; },
          max_group_size,
          sizeof...(Parameters),
          {sizeof(Parameters)...},
          PP_PROCESSOR,
          &pp_lane,
          __start_pp_shared,
          __stop_pp_shared};
}

#define PP_KERNEL(name, lanes)                                                                    \
  extern "C" __attribute__((visibility("default"))) const pp::emulator::Kernel pp_kernel_##name = \
      pp_describe<name>(name, lanes);
