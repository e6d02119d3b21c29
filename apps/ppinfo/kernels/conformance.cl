/* The conformance kernels in the "opencl-c" dialect; conformance.c says what each computes. */
typedef struct {
  long n;
  uint a;
} Scalars;

#define BINDING(name) __global char *name##_base, long name##_origin
#define VIEW(T, name) __global T* name = (__global T*)(name##_base + name##_origin)

__kernel void axpy(BINDING(y), BINDING(x), Scalars s) {
  VIEW(uint, y);
  VIEW(const uint, x);
  const long i = get_global_id(0);
  if (i < s.n) {
    y[i] += s.a * x[i];
  }
}

__kernel void add_to_bytes(BINDING(y), Scalars s) {
  VIEW(uchar, y);
  const long i = get_global_id(0);
  if (i < s.n) {
    y[i] += s.a;
  }
}

__kernel void count_in_tail(BINDING(y), Scalars s) {
  VIEW(uchar, y);
  const long i = get_global_id(0);
  if (i >= s.a && i < s.n) {
    y[i]++;
  }
}

#ifdef cl_khr_int64_base_atomics
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
__kernel void count_lanes(BINDING(count)) {
  VIEW(ulong, count);
  atom_add(count, 1UL);
}
#endif

__kernel void number_lanes(BINDING(y)) {
  VIEW(uint, y);
  const long row = get_global_id(2) * get_global_size(1) + get_global_id(1);
  const long i = row * get_global_size(0) + get_global_id(0);
  y[i] += i;
}

__kernel void sum_blocks(BINDING(sums), BINDING(x), Scalars s) {
  VIEW(uint, sums);
  VIEW(const uint, x);
  __local uint partial[64];
  const long g = get_group_id(0);
  const int lane = get_local_id(0);
  uint sum = 0;
  for (long i = g * s.a + lane; i < (g + 1) * s.a && i < s.n; i += 64) {
    sum += x[i];
  }
  partial[lane] = sum;
  barrier(CLK_LOCAL_MEM_FENCE);
  if (lane == 0) {
    for (int k = 1; k < 64; k++) {
      sum += partial[k];
    }
    sums[g] = sum;
  }
}

__kernel void iterate(BINDING(y), BINDING(x), Scalars s) {
  VIEW(uint, y);
  VIEW(const uint, x);
  const long i = get_global_id(0);
  if (i < s.n) {
    uint state = y[i];
    for (uint k = 0; k < x[i]; k++) {
      state = (state ^ state >> 15) * s.a + 1;
    }
    y[i] = state;
  }
}

#define ARITHMETIC(name, T)                               \
  __kernel void name(BINDING(y), BINDING(x), Scalars s) { \
    VIEW(T, y);                                           \
    VIEW(const T, x);                                     \
    const long i = get_global_id(0);                      \
    if (i < s.n) {                                        \
      const T a = x[3 * i], b = x[3 * i + 1];             \
      y[8 * i] = sqrt(a);                                 \
      y[8 * i + 1] = a / b;                               \
      y[8 * i + 2] = a < b ? a + b : a * a;               \
      y[8 * i + 3] = a * b + x[3 * i + 2];                \
      y[8 * i + 4] = a != a ? 1 : 0;                      \
      y[8 * i + 5] = (a + (T)0x1p60f) - (T)0x1p60f;       \
      y[8 * i + 6] = a / 10;                              \
      y[8 * i + 7] = a + 0;                               \
    }                                                     \
  }
ARITHMETIC(arithmetic32, float)
#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
ARITHMETIC(arithmetic64, double)
#endif
