/* Tests write factor.h. */
#include "factor.h"

void scale(int n, double *x) {
  #pragma omp parallel for
  for (int i = 0; i < n; i++) x[i] = x[i] * FACTOR + 1234.5 + OFFSET;
}
