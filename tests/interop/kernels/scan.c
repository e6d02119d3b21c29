/* A loop that is vectorised by alignment, and then one that must run in order. */
void scale_and_scan(int n, const int *x, int *y) {
  #pragma omp parallel for
  for (int i = 0; i < n; i++)
    y[i] = x[i] % 100 + y[i] % 7;
  for (int i = 1; i < n; i++)
    y[i] += y[i - 1];
}
