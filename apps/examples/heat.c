/* Heat spreading through an n x n plate whose edges keep their temperature.
 *
 *   pprun heat.c seed_plate n=512 u=zeros:512x512 --out u=plate.npy
 *   pprun heat.c heat n=512 steps=1000 u=plate.npy v=plate.npy --out u=later.npy
 *   pprun heat.c colour_plate n=512 u=later.npy rgb=zeros:512x512x3 --out rgb=later.png
 */
#include <math.h>

/* The result is in u after an even number of steps, and in v after an odd one. */
void heat(int n, int steps, double* u, double* v) {
  for (int t = 0; t < steps; t++) {
#pragma omp parallel for collapse(2)
    for (int i = 1; i < n - 1; i++) {
      for (int j = 1; j < n - 1; j++) {
        v[i * n + j] =
            0.25 * (u[(i - 1) * n + j] + u[(i + 1) * n + j] + u[i * n + j - 1] + u[i * n + j + 1]);
      }
    }
    double* w = u;
    u = v;
    v = w;
  }
}

/* A cold plate (0) with a hot (1) ring, disc and bottom edge. */
void seed_plate(int n, double* u) {
#pragma omp parallel for collapse(2)
  for (int i = 0; i < n; i++) {
    for (int j = 0; j < n; j++) {
      const double y = (i + 0.5) / n - 0.45;
      const double x = (j + 0.5) / n - 0.5;
      const double r = sqrt(x * x + y * y);
      u[i * n + j] = r < 0.08 || (r > 0.24 && r < 0.32) || i == n - 1;
    }
  }
}

static unsigned char ramp(double level) {
  return (unsigned char)(255 * fmin(fmax(level, 0.0), 1.0));
}

/* From black at 0, through red and yellow, to white at 1. */
void colour_plate(int n, const double* u, unsigned char* rgb) {
#pragma omp parallel for
  for (int i = 0; i < n * n; i++) {
    rgb[3 * i] = ramp(3 * u[i]);
    rgb[3 * i + 1] = ramp(3 * u[i] - 1);
    rgb[3 * i + 2] = ramp(3 * u[i] - 2);
  }
}
