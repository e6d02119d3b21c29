/* A cell and its 4 neighbours in a plane, each with a weight of its own. */
#define WEIGHT(i, j) ((REAL)((1 + 0.01 * (25 * (i) + (j) + 62)) / (1.62 * 5)))
#define AT(y, x) ((y) * nx + (x))
#define TERM(i, j) (WEIGHT(i, j) * u[AT(y + (i), x + (j))])

void star5(int steps, int ny, int nx, REAL* u, REAL* v) {
  for (int t = 0; t < steps; t++) {
#pragma omp parallel for
    for (int y = 1; y < ny - 1; y++) {
#pragma omp simd
      for (int x = 1; x < nx - 1; x++) {
        v[AT(y, x)] = TERM(-1, 0) + TERM(0, -1) + TERM(0, 0) + TERM(0, 1) + TERM(1, 0);
      }
    }
    REAL* swap = u;
    u = v;
    v = swap;
  }
}
