/* Hand-written for the "c" dialect. */
#include <stdint.h>

void shift(void* const* bindings, const void* scalars, int64_t first, int64_t end) {
  const int32_t* in = bindings[0];
  int32_t* out = bindings[1];
  for (int64_t i = first; i < end; i++) {
    out[i] = in[i] + *(const int32_t*)scalars;
  }
}
