/* y = a x + y.
 *
 *   pprun saxpy.c saxpy n=1e6 a=2.5 x=random:1e6 y=random:1e6 --out y=y.npy
 */
void saxpy(long n, float a, const float* x, float* y) {
#pragma omp parallel for
  for (long i = 0; i < n; i++) {
    y[i] = a * x[i] + y[i];
  }
}
