/* Two chemicals that react and diffuse on a torus. */
#define DIFFUSION_U ((REAL)0.16)
#define DIFFUSION_V ((REAL)0.08)
#define FEED ((REAL)0.04)
#define KILL ((REAL)0.055)

#define AT(y, x) ((y) * nx + (x))
#define LAPLACIAN(a) \
  (a[AT(north, x)] + a[AT(south, x)] + a[AT(y, west)] + a[AT(y, east)] - 4 * a[AT(y, x)])

void gray_scott(int steps, int ny, int nx, REAL* u, REAL* v, REAL* next_u, REAL* next_v) {
  for (int t = 0; t < steps; t++) {
#pragma omp parallel for
    for (int y = 0; y < ny; y++) {
      for (int x = 0; x < nx; x++) {
        int north = (y + ny - 1) % ny;
        int south = (y + 1) % ny;
        int west = (x + nx - 1) % nx;
        int east = (x + 1) % nx;
        int i = AT(y, x);
        REAL reaction = u[i] * v[i] * v[i];
        next_u[i] = u[i] + DIFFUSION_U * LAPLACIAN(u) - reaction + FEED * (1 - u[i]);
        next_v[i] = v[i] + DIFFUSION_V * LAPLACIAN(v) + reaction - (FEED + KILL) * v[i];
      }
    }
    REAL* swap = u;
    u = next_u;
    next_u = swap;
    swap = v;
    v = next_v;
    next_v = swap;
  }
}
