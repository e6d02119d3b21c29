/* y'Ax, for a matrix A of n rows and m columns. The two functions differ only in how they index A;
 * perfport chooses the loop to spread across lanes from that.
 *
 *   pprun yax.c yax n=1000 m=4000 y=random:1000 A=random:1000x4000 x=random:4000
 */

/* A is stored row by row, which is how pprun passes any .npy file. */
double yax(long n, long m, const double* y, const double* A, const double* x) {
  double result = 0;
#pragma omp parallel for reduction(+ : result)
  for (long i = 0; i < n; i++) {
    double row = 0;
#pragma omp simd reduction(+ : row)
    for (long j = 0; j < m; j++) {
      row += A[i * m + j] * x[j];
    }
    result += y[i] * row;
  }
  return result;
}

/* A is stored column by column. With pprun, pass its transpose. */
double yax_column_major(long n, long m, const double* y, const double* A, const double* x) {
  double result = 0;
#pragma omp parallel for reduction(+ : result)
  for (long i = 0; i < n; i++) {
    double row = 0;
#pragma omp simd reduction(+ : row)
    for (long j = 0; j < m; j++) {
      row += A[j * n + i] * x[j];
    }
    result += y[i] * row;
  }
  return result;
}
