/* Whole numbers, so that any order of the sum gives the same bits. */
void smooth(int n, int m, int steps, float *u, float *v) {
  for (int t = 0; t < steps; t++) {
    #pragma omp parallel for
    for (int i = 1; i < n - 1; i++)
      for (int j = 1; j < m - 1; j++)
        v[i*m + j] = u[(i-1)*m + j] - u[(i+1)*m + j] + u[i*m + j-1] - u[i*m + j+1];
    float *spare = u;
    u = v;
    v = spare;
  }
}
