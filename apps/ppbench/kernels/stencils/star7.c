/* A cell and its 6 neighbours along the axes, each with a weight of its own. */
#define WEIGHT(i, j, k) ((REAL)((1 + 0.01 * (25 * (i) + 5 * (j) + (k) + 62)) / (1.62 * 7)))
#define AT(z, y, x) (((z) * ny + (y)) * nx + (x))
#define TERM(i, j, k) (WEIGHT(i, j, k) * u[AT(z + (i), y + (j), x + (k))])

void star7(int steps, int nz, int ny, int nx, REAL* u, REAL* v) {
  for (int t = 0; t < steps; t++) {
#pragma omp parallel for
    for (int z = 1; z < nz - 1; z++) {
      for (int y = 1; y < ny - 1; y++) {
#pragma omp simd
        for (int x = 1; x < nx - 1; x++) {
          v[AT(z, y, x)] = TERM(-1, 0, 0) + TERM(0, -1, 0) + TERM(0, 0, -1) +
                           TERM(0, 0, 0) + TERM(0, 0, 1) + TERM(0, 1, 0) +
                           TERM(1, 0, 0);
        }
      }
    }
    REAL* swap = u;
    u = v;
    v = swap;
  }
}
