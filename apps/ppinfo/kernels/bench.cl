/* The kernels of `ppinfo --bench` in the "opencl-c" dialect; bench.c describes each. */
typedef struct {
  long n;
  long per_lane;
  int rounds;
  int one;
} Scalars;

#define BINDING(name) __global char *name##_base, long name##_origin
#define VIEW(T, name) __global T* name = (__global T*)(name##_base + name##_origin)

/* A CPU's lane takes a long run of whole vectors. Any other takes four words, or 12 numbers. */
#if !ON_CPU
#define FLOATS float
#define DOUBLES double
#define UNROLL _Pragma("unroll 32")
#else
#define UNROLL
#if defined(__AVX512F__)
#define FLOATS float16
#define DOUBLES double8
#elif defined(__AVX__)
#define FLOATS float8
#define DOUBLES double4
#else
#define FLOATS float4
#define DOUBLES double2
#endif
#endif

__kernel void add(BINDING(y), BINDING(x), Scalars s) {
  VIEW(uint4, y);
  VIEW(const uint4, x);
  const long count = ON_CPU ? s.per_lane / 4 : 1;
  const long first = get_global_id(0) * count;
  for (long i = first; i < first + count && 4 * i < s.n; i++) {
    y[i] += x[i];
  }
}

#define CHAINS(F) F(0) F(1) F(2) F(3) F(4) F(5) F(6) F(7) F(8) F(9) F(10) F(11)
#define LOAD(k) Vector v##k = x[i + k * lanes];
#define STEP(k) v##k = v##k * one + 1;
#define STORE(k) y[i + k * lanes] = v##k;
#define COUNT_UP(name, T, V)                                         \
  __kernel void name(BINDING(y), BINDING(x), Scalars s) {            \
    typedef V Vector;                                                \
    VIEW(Vector, y);                                                 \
    VIEW(const Vector, x);                                           \
    const long lanes = get_global_size(0);                           \
    const long vectors = s.n * sizeof(T) / sizeof(Vector);           \
    const T one = s.one;                                             \
    for (long i = get_global_id(0); i < vectors; i += 12 * lanes) {  \
      CHAINS(LOAD)                                                   \
      UNROLL for (int round = 0; round < s.rounds; round++) {        \
        CHAINS(STEP)                                                 \
      }                                                              \
      CHAINS(STORE)                                                  \
    }                                                                \
  }
COUNT_UP(count_up32, float, FLOATS)
#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
COUNT_UP(count_up64, double, DOUBLES)
#endif
