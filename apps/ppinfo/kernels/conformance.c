/* The conformance kernels in the "c" dialect. The .cl and .cu files compute the same. */
#include <math.h>
#include <stdint.h>

typedef struct {
  int64_t n;
  uint32_t a;
} Scalars;

#define KERNEL(name) void name(void* const* bindings, const void* block, int64_t first, int64_t end)
#define SCALARS (*(const Scalars*)block)

KERNEL(axpy) {
  uint32_t* y = bindings[0];
  const uint32_t* x = bindings[1];
  for (int64_t i = first; i < end && i < SCALARS.n; i++) {
    y[i] += SCALARS.a * x[i];
  }
}

KERNEL(add_to_bytes) {
  uint8_t* y = bindings[0];
  for (int64_t i = first; i < end && i < SCALARS.n; i++) {
    y[i] += SCALARS.a;
  }
}

/* Touches no byte before the a-th. */
KERNEL(count_in_tail) {
  uint8_t* y = bindings[0];
  for (int64_t i = first; i < end && i < SCALARS.n; i++) {
    if (i >= SCALARS.a) {
      y[i]++;
    }
  }
}

/* No scalars. Counts the lanes of the dispatch, with a 64-bit atomic. */
KERNEL(count_lanes) {
  __atomic_fetch_add((uint64_t*)bindings[0], end - first, __ATOMIC_RELAXED);
}

/* Each lane adds its own number, with dimension 0 fastest, to that element. */
KERNEL(number_lanes) {
  uint32_t* y = bindings[0];
  for (int64_t i = first; i < end; i++) {
    y[i] += i;
  }
}

/* Group g sums the `a` elements from g * a on. */
KERNEL(sum_blocks) {
  uint32_t* sums = bindings[0];
  const uint32_t* x = bindings[1];
  for (int64_t g = first; g < end; g++) {
    sums[g] = 0;
    for (int64_t i = g * SCALARS.a; i < (g + 1) * SCALARS.a && i < SCALARS.n; i++) {
      sums[g] += x[i];
    }
  }
}

/* Lane i steps a random number generator x[i] times. */
KERNEL(iterate) {
  uint32_t* y = bindings[0];
  const uint32_t* x = bindings[1];
  for (int64_t i = first; i < end && i < SCALARS.n; i++) {
    uint32_t state = y[i];
    for (uint32_t k = 0; k < x[i]; k++) {
      state = (state ^ state >> 15) * SCALARS.a + 1;
    }
    y[i] = state;
  }
}

#define ARITHMETIC(name, T, root)                            \
  KERNEL(name) {                                             \
    T* y = bindings[0];                                      \
    const T* x = bindings[1];                                \
    for (int64_t i = first; i < end && i < SCALARS.n; i++) { \
      const T a = x[3 * i], b = x[3 * i + 1];                \
      y[8 * i] = root(a);                                    \
      y[8 * i + 1] = a / b;                                  \
      y[8 * i + 2] = a < b ? a + b : a * a;                  \
      y[8 * i + 3] = a * b + x[3 * i + 2];                   \
      y[8 * i + 4] = a != a ? 1 : 0;                         \
      y[8 * i + 5] = (a + (T)0x1p60f) - (T)0x1p60f;          \
      y[8 * i + 6] = a / 10;                                 \
      y[8 * i + 7] = a + 0;                                  \
    }                                                        \
  }
ARITHMETIC(arithmetic32, float, sqrtf)
ARITHMETIC(arithmetic64, double, sqrt)
