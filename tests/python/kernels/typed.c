/* T is any number's type. */
#include <stdint.h>

T same(T value) { return value; }

void reverse(int n, const T* in, T* out) {
  for (int i = 0; i < n; i++) {
    out[i] = in[n - 1 - i];
  }
}
