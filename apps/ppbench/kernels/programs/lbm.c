/* Lattice Boltzmann, D2Q9 with BGK collisions, on a periodic grid with solid cells. */
#define Q 9
#define AT(q, y, x) (((q) * ny + (y)) * nx + (x))

static const int cx[Q] = {0, 1, 0, -1, 0, 1, -1, -1, 1};
static const int cy[Q] = {0, 0, 1, 0, -1, 1, 1, -1, -1};
static const int opposite[Q] = {0, 3, 4, 1, 2, 7, 8, 5, 6};
static const float weight[Q] = {4.0f / 9,  1.0f / 9,  1.0f / 9,  1.0f / 9, 1.0f / 9,
                                1.0f / 36, 1.0f / 36, 1.0f / 36, 1.0f / 36};

static void stream_and_collide(int nx, int ny, float omega, const unsigned char* solid,
                               const float* src, float* dst) {
#pragma omp parallel for
  for (int y = 0; y < ny; y++) {
    for (int x = 0; x < nx; x++) {
      const int xs[3] = {x == nx - 1 ? 0 : x + 1, x, x == 0 ? nx - 1 : x - 1};
      const int ys[3] = {y == ny - 1 ? 0 : y + 1, y, y == 0 ? ny - 1 : y - 1};
      float f[Q];
      float rho = 0.0f, ux = 0.0f, uy = 0.0f;

      for (int q = 0; q < Q; q++) {
        f[q] = src[AT(q, ys[1 + cy[q]], xs[1 + cx[q]])];
        rho += f[q];
        ux += cx[q] * f[q];
        uy += cy[q] * f[q];
      }
      ux /= rho;
      uy /= rho;

      for (int q = 0; q < Q; q++) {
        float cu = 3.0f * (cx[q] * ux + cy[q] * uy);
        float feq = weight[q] * rho * (1.0f + cu + 0.5f * cu * cu - 1.5f * (ux * ux + uy * uy));
        dst[AT(q, y, x)] = solid[y * nx + x] ? f[opposite[q]] : f[q] + omega * (feq - f[q]);
      }
    }
  }
}

void lbm(int steps, int nx, int ny, float omega, const unsigned char* solid, float* cells,
         float* spare) {
  for (int t = 0; t < steps; t++) {
    stream_and_collide(nx, ny, omega, solid, cells, spare);
    float* swap = cells;
    cells = spare;
    spare = swap;
  }
}
