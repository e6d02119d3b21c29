#include <stdint.h>

typedef struct {
  int64_t n;
  float a;
} Scalars;

void saxpy(void* const* bindings, const void* scalars, int64_t first, int64_t end) {
  const Scalars s = *(const Scalars*)scalars;
  const float* x = bindings[0];
  float* y = bindings[1];
  for (int64_t i = first; i < end; i++) {
    y[i] += s.a * x[i];
  }
}
