/* An OpenMP function, unchanged. See docs/porting.md.
 *
 *   pprun from_openmp.c normalise m=1000 n=500 a=random:1000x500 --out a=unit.npy
 */
#include <math.h>

/* Scales each row to length 1, and returns the
 * greatest length that a row had. */
double normalise(int m, int n, double* a) {
  int i, j;
  double sum, most = 0;
#pragma omp parallel for private(j, sum) \
    reduction(max : most)
  for (i = 0; i < m; i++) {
    sum = 0;
    for (j = 0; j < n; j++)
      sum += a[i * n + j] * a[i * n + j];
    sum = sqrt(sum);
    for (j = 0; j < n; j++)
      a[i * n + j] /= sum;
    if (sum > most)
      most = sum;
  }
  return most;
}
