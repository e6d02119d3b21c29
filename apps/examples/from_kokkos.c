/* A Kokkos reduction over teams, as C. See docs/porting.md.
 *
 *   pprun from_kokkos.c misfit m=1000 n=500 A=random:1000x500 x=random:500 b=random:1000
 */

double misfit(int m, int n, double A[m][n],
              const double* x, const double* b) {
  double total = 0;
#pragma omp parallel for reduction(+ : total)
  for (int i = 0; i < m; i++) {
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (int j = 0; j < n; j++)
      sum += A[i][j] * x[j];
    total += (sum - b[i]) * (sum - b[i]);
  }
  return total;
}
