/* The model of a large file. The front-end suite repeats its second part, numbering the names. */
#include <math.h>

#define AT(i, j) ((i) * ny + (j))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define SERIAL 0 /* stands for the number of the copy */

typedef double real;

struct cell {
  real density, momentum[2], energy;
};

/* Repeated from here on. */
static const real weights_0[3] = {0.25, 0.5 + 1e-6 * SERIAL, 0.25};

static void limit_0(real left, real right, real* slope) {
  if (left * right <= 0)
    *slope = 0;
  else
    *slope = fabs(left) < fabs(right) ? left : right;
}

static void diffuse_0(int nx, int ny, const real* u, real* v) {
  int i, j;
#pragma omp parallel for private(j)
  for (i = 1; i <= nx - 2; i++) {
    for (j = 1; j <= ny - 2; j++) {
      real across = u[AT(i - 1, j)] + u[AT(i + 1, j)];
      real along = u[AT(i, j - 1)] + u[AT(i, j + 1)];
      v[AT(i, j)] = u[AT(i, j)] + (across + along - 4 * u[AT(i, j)]) / (SERIAL + 5);
    }
  }
}

static void advect_0(int nx, int ny, const real* v, real* w) {
  int i, j, k;
  real slope, near[3];
#pragma omp parallel for private(j, k, slope, near)
  for (i = 0; i < nx; i++) {
    for (j = 1; j < ny - 1; j++) {
      for (k = 0; k < 3; k++)
        near[k] = weights_0[k] * v[AT(i, j + k - 1)];
      limit_0(near[1] - near[0], near[2] - near[1], &slope);
      w[AT(i, j)] = near[0] + near[1] + near[2] - 0.5 * slope;
    }
  }
}

static real fastest_0(int n, const int* index, const struct cell* cells) {
  real speed = 0;
#pragma omp parallel for reduction(max : speed)
  for (int i = 0; i < n; i++) {
    const struct cell* c = &cells[index[i]];
    real flow = hypot(c->momentum[0], c->momentum[1]) / c->density;
    real sound = sqrt(1.4 * c->energy / c->density + SERIAL);
    speed = MAX(speed, flow + sound);
  }
  return speed;
}

void stage_0(int nx, int ny, real* u, real* v, real* w, const int* index, struct cell* cells) {
  real dt = 0.5 / fastest_0(nx * ny, index, cells);
  int step, i, j;

  for (step = 0; step < 2; step++) {
    diffuse_0(nx, ny, u, v);
    advect_0(nx, ny, v, w);
#pragma omp parallel for private(j)
    for (i = 0; i < nx; i++) {
      real sum = 0;
      for (j = 0; j < ny; j++)
        sum += w[AT(i, j)] * v[j];
      u[AT(i, 0)] += dt * sum;
    }
  }
}
