/* EXPRESSION of a and b, which are of type T, at each element. */
#include <math.h>
#include <stdint.h>

void each(int n, const T *x, const T *y, R *r) {
  #pragma omp parallel for
  for (int i = 0; i < n; i++) {
    const T a = x[i], b = y[i];
    r[i] = EXPRESSION;
  }
}
