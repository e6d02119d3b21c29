/* The dot product of two vectors.
 *
 *   pprun dot.c dot n=1e6 x=random:1e6 y=@x
 */
double dot(long n, const double* x, const double* y) {
  double sum = 0;
#pragma omp parallel for reduction(+ : sum)
  for (long i = 0; i < n; i++) {
    sum += x[i] * y[i];
  }
  return sum;
}
