/* The covariance of m variables over n observations, in the manner of PolyBench. */
#define DATA_TYPE double

void covariance(int m, int n, DATA_TYPE data[n][m], DATA_TYPE cov[m][m], DATA_TYPE mean[m]) {
  int i, j, k;

#pragma omp parallel
  {
#pragma omp for private(i)
    for (j = 0; j < m; j++) {
      mean[j] = 0.0;
      for (i = 0; i < n; i++)
        mean[j] += data[i][j];
      mean[j] /= n;
    }

#pragma omp for private(j)
    for (i = 0; i < n; i++)
      for (j = 0; j < m; j++)
        data[i][j] -= mean[j];

#pragma omp for private(j, k) schedule(dynamic)
    for (i = 0; i < m; i++)
      for (j = i; j < m; j++) {
        cov[i][j] = 0.0;
        for (k = 0; k < n; k++)
          cov[i][j] += data[k][i] * data[k][j];
        cov[i][j] /= n - 1.0;
        cov[j][i] = cov[i][j];
      }
  }
}
