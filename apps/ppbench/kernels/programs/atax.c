/* y = A'(A x), in the manner of PolyBench. */
#define DATA_TYPE double

void atax(int m, int n, DATA_TYPE A[m][n], DATA_TYPE x[n], DATA_TYPE y[n], DATA_TYPE tmp[m]) {
  int i, j;

#pragma omp parallel
  {
#pragma omp for private(j)
    for (i = 0; i < m; i++) {
      tmp[i] = 0;
      for (j = 0; j < n; j++)
        tmp[i] = tmp[i] + A[i][j] * x[j];
    }
#pragma omp for private(i)
    for (j = 0; j < n; j++) {
      y[j] = 0;
      for (i = 0; i < m; i++)
        y[j] = y[j] + A[i][j] * tmp[i];
    }
  }
}
