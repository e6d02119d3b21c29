/* Sound in a medium whose speed varies, to the eighth order in space. `c` is the square of the
 * Courant number. Each step overwrites the older of the two time levels. */
#define AT(z, y, x) (((z) * ny + (y)) * nx + (x))
#define RING(d)                                                                        \
  (u[AT(z - d, y, x)] + u[AT(z + d, y, x)] + u[AT(z, y - d, x)] + u[AT(z, y + d, x)] + \
   u[AT(z, y, x - d)] + u[AT(z, y, x + d)])

void wave(int steps, int nz, int ny, int nx, REAL* u, REAL* prev, const REAL* c) {
  for (int t = 0; t < steps; t++) {
#pragma omp parallel for
    for (int z = 4; z < nz - 4; z++) {
      for (int y = 4; y < ny - 4; y++) {
#pragma omp simd
        for (int x = 4; x < nx - 4; x++) {
          int i = AT(z, y, x);
          REAL lap = (REAL)(-205.0 / 24) * u[i] + (REAL)(8.0 / 5) * RING(1) -
                     (REAL)(1.0 / 5) * RING(2) + (REAL)(8.0 / 315) * RING(3) -
                     (REAL)(1.0 / 560) * RING(4);
          prev[i] = 2 * u[i] - prev[i] + c[i] * lap;
        }
      }
    }
    REAL* swap = u;
    u = prev;
    prev = swap;
  }
}
