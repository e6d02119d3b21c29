/* The kernels of `ppinfo --bench` in the "c" dialect. The .cl and .cu files compute the same.
 * Each lane takes `per_lane` elements, which divides n. */
#include <stdint.h>

typedef struct {
  int64_t n;
  int64_t per_lane;
  int32_t rounds;
  int32_t one; /* which the compiler cannot know */
} Scalars;

#define KERNEL(name) void name(void* const* bindings, const void* block, int64_t first, int64_t end)

/* In place, so that no cache reads a line only to overwrite it. */
KERNEL(add) {
  const Scalars s = *(const Scalars*)block;
  uint32_t* restrict y = bindings[0];
  const uint32_t* restrict x = bindings[1];
  for (int64_t i = first * s.per_lane; i < end * s.per_lane && i < s.n; i++) {
    y[i] += x[i];
  }
}

#if defined(__AVX512F__)
#define VECTOR_BYTES 64
#elif defined(__AVX__)
#define VECTOR_BYTES 32
#else
#define VECTOR_BYTES 16
#endif

/* y = x + rounds, by that many multiply-adds. Twelve chains hide their latency, and fit in the
 * registers. */
#define CHAINS(F) F(0) F(1) F(2) F(3) F(4) F(5) F(6) F(7) F(8) F(9) F(10) F(11)
#define LOAD(k) Vector v##k = x[i + k];
#define STEP(k) v##k = v##k * one + one;
#define STORE(k) y[i + k] = v##k;
#define COUNT_UP(name, T)                                            \
  KERNEL(name) {                                                     \
    typedef T Vector __attribute__((vector_size(VECTOR_BYTES)));     \
    const Scalars s = *(const Scalars*)block;                        \
    const int64_t vectors = s.per_lane * sizeof(T) / VECTOR_BYTES;   \
    const T one = s.one;                                             \
    Vector* y = bindings[0];                                         \
    const Vector* x = bindings[1];                                   \
    for (int64_t i = first * vectors; i < end * vectors; i += 12) {  \
      CHAINS(LOAD)                                                   \
      for (int32_t round = 0; round < s.rounds; round++) {           \
        CHAINS(STEP)                                                 \
      }                                                              \
      CHAINS(STORE)                                                  \
    }                                                                \
  }
COUNT_UP(count_up32, float)
COUNT_UP(count_up64, double)
