#include <stdint.h>

void mix_bytes(void* const* bindings, const void* scalars, int64_t first, int64_t end) {
  (void)scalars;
  uint8_t* out = bindings[0];
  const uint8_t* in = bindings[1];
  for (int64_t i = first; i < end; i++) {
    out[i] = (uint8_t)(3 * out[i] + in[i]);
  }
}
