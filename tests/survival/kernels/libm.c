/* A row of results for each line of libm.def, and one for division. */
#include <math.h>

void libm_f32(int n, const float *arguments, float *results) {
  #pragma omp parallel for
  for (int i = 0; i < n; i++) {
    const float u = arguments[i], w = arguments[n + i], p = arguments[2*n + i], q = p + 1;
    int row = 0;
    results[i] = w / p;
#define CASE(name, list, ulps) row += 1; results[row*n + i] = name##f list;
#include "libm.def"
#undef CASE
  }
}

void libm_f64(int n, const double *arguments, double *results) {
  #pragma omp parallel for
  for (int i = 0; i < n; i++) {
    const double u = arguments[i], w = arguments[n + i], p = arguments[2*n + i], q = p + 1;
    int row = 0;
    results[i] = w / p;
#define CASE(name, list, ulps) row += 1; results[row*n + i] = name list;
#include "libm.def"
#undef CASE
  }
}
