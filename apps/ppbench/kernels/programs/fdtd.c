/* Maxwell's equations on a 2-D Yee grid, driven along one edge, in the manner of PolyBench. */
#define DATA_TYPE double

void fdtd(int steps, int nx, int ny, DATA_TYPE ex[nx][ny], DATA_TYPE ey[nx][ny],
          DATA_TYPE hz[nx][ny], DATA_TYPE source[steps]) {
  int t, i, j;

#pragma omp parallel private(t, i, j)
  for (t = 0; t < steps; t++) {
#pragma omp for nowait
    for (j = 0; j < ny; j++)
      ey[0][j] = source[t];
#pragma omp for nowait
    for (i = 1; i < nx; i++)
      for (j = 0; j < ny; j++)
        ey[i][j] -= 0.5 * (hz[i][j] - hz[i - 1][j]);
#pragma omp for
    for (i = 0; i < nx; i++)
      for (j = 1; j < ny; j++)
        ex[i][j] -= 0.5 * (hz[i][j] - hz[i][j - 1]);
#pragma omp for
    for (i = 0; i < nx - 1; i++)
      for (j = 0; j < ny - 1; j++)
        hz[i][j] -= 0.7 * (ex[i][j + 1] - ex[i][j] + ey[i + 1][j] - ey[i][j]);
  }
}
