/* The lower triangle of C = alpha A A' + beta C, in the manner of PolyBench. */
#define DATA_TYPE double

void syrk(int n, int m, DATA_TYPE alpha, DATA_TYPE beta, DATA_TYPE C[n][n], DATA_TYPE A[n][m]) {
  int i, j, k;

#pragma omp parallel for private(j, k) schedule(dynamic)
  for (i = 0; i < n; i++) {
    for (j = 0; j <= i; j++)
      C[i][j] *= beta;
    for (j = 0; j <= i; j++)
      for (k = 0; k < m; k++)
        C[i][j] += alpha * A[i][k] * A[j][k];
  }
}
