/* Jacobi sweeps for Poisson's equation in a cube. */
#define IDX(i, j, k) (((i) * n + (j)) * n + (k))

void jacobi3d(int sweeps, int n, double h, const double* f, double* u, double* unew) {
  int sweep, i, j, k;
  double* swap;

  for (sweep = 0; sweep < sweeps; sweep++) {
#pragma omp parallel for private(j, k)
    for (i = 1; i <= n - 2; i++)
      for (j = 1; j <= n - 2; j++)
        for (k = 1; k <= n - 2; k++)
          unew[IDX(i, j, k)] = (u[IDX(i - 1, j, k)] + u[IDX(i + 1, j, k)] + u[IDX(i, j - 1, k)] +
                                u[IDX(i, j + 1, k)] + u[IDX(i, j, k - 1)] + u[IDX(i, j, k + 1)] +
                                h * h * f[IDX(i, j, k)]) *
                               (1.0 / 6.0);
    swap = u;
    u = unew;
    unew = swap;
  }
}
