/* Two beams of electrons pass through each other, and a ripple in them grows into a vortex.

   pprun two_stream.c two_stream nx=64 ny=16 across=4 warmth=0 */
#include <stdio.h>
#include <stdlib.h>

#include "pic.c"

#define PI 3.14159265358979323846
#define SPEED 0.2 /* of each beam */
#define DT 0.5

/* What the last run found. */
double rate_over_theory; /* of the wave's growth */
double gauss_error;      /* the most by which div E misses the charge, over the ions' charge */

/* Each beam is a lattice, which has no noise and cancels the ions exactly. */
static void load(int nx, int across, int n, double warmth, double p[][n]) {
  pp_array_random(3 * (long)n, 1, 0, p[UX]);
  #pragma omp parallel for
  for (int a = 0; a < n; a++) {
    const int site = a / 2, columns = nx * across;
    p[X][a] = (site % columns + 0.5) / across;
    p[Y][a] = (site / columns + 0.5) / across;
    for (int k = UX; k <= UZ; k++) p[k][a] = warmth * (2 * p[k][a] - 1);
    p[UX][a] += (a % 2 ? SPEED : -SPEED) / sqrt(1 - SPEED * SPEED);
    p[UX][a] += (a % 2 ? 1e-6 : -1e-6) * sin(2 * PI * p[X][a] / nx);
  }
}

/* Of the longest wave in EX. */
static double amplitude(int nx, int ny, double f[][ny][nx]) {
  double real = 0, imaginary = 0;
  #pragma omp parallel for reduction(+ : real, imaginary)
  for (int j = 0; j < ny; j++)
    for (int i = 0; i < nx; i++) {
      real += f[EX][j][i] * cos(2 * PI * i / nx);
      imaginary += f[EX][j][i] * sin(2 * PI * i / nx);
    }
  return sqrt(real * real + imaginary * imaginary);
}

static double check_gauss(int nx, int ny, int n, double charge, double p[][n], double f[][ny][nx]) {
  double (*electrons)[nx] = calloc(ny, sizeof(double) * nx);
  #pragma omp parallel for
  for (int a = 0; a < n; a++) {
    const int i = (int)p[X][a], j = (int)p[Y][a];
    const double x = p[X][a] - i, y = p[Y][a] - j;
    for (int corner = 0; corner < 4; corner++) {
      const int right = corner % 2, up = corner / 2;
      #pragma omp atomic
      electrons[up ? after(j, ny) : j][right ? after(i, nx) : i] +=
          (right ? x : 1 - x) * (up ? y : 1 - y);
    }
  }
  const double ions = (double)n / nx / ny;
  double worst = 0;
  #pragma omp parallel for reduction(max : worst)
  for (int j = 0; j < ny; j++)
    for (int i = 0; i < nx; i++) {
      const double divergence =
          f[EX][j][i] - f[EX][j][before(i, nx)] + f[EY][j][i] - f[EY][before(j, ny)][i];
      const double miss = fabs(divergence / charge - (electrons[j][i] - ions)) / ions;
      worst = fmax(worst, isnan(miss) ? INFINITY : miss);
    }
  free(electrons);
  return worst;
}

/* How many particles have each place along x, to the right, and each momentum along x, upwards. */
static void draw(int nx, int n, double p[][n], int size, float *picture) {
  #pragma omp parallel for
  for (int a = 0; a < n; a++) {
    const int column = (int)(p[X][a] / nx * size) % size;
    const double row = (0.5 - p[UX][a] / (5 * SPEED)) * size;
    if (row >= 0 && row < size) {
      #pragma omp atomic
      picture[(int)row * size + column] += (float)size * size / n;
    }
  }
}

/* Runs for `folds` times the time in which theory has the wave grow by e. Each beam has across^2
   particles in a cell, whose momenta are spread by `warmth`. The picture is size x size. */
void phase_space(int nx, int ny, int across, double warmth, double folds, int size,
                 float *picture) {
  /* The density is that at which the box holds one of the fastest-growing waves. */
  const double rate = 2 * PI / nx * SPEED / sqrt(3);
  const double beam_density = 4 * rate * rate / pow(1 - SPEED * SPEED, 1.5);
  const double charge = -beam_density / (across * across);
  const int n = 2 * nx * ny * across * across;

  double (*particles)[n] = malloc(sizeof(double) * COORDINATES * n);
  double (*spare)[n] = malloc(sizeof(double) * COORDINATES * n);
  double (*fields)[ny][nx] = calloc(COMPONENTS, sizeof(double) * ny * nx);
  double (*moved)[nx][SHARES] = malloc(sizeof(double) * ny * nx * SHARES);
  int *cells = malloc(sizeof(int) * n), *order = malloc(sizeof(int) * n);
  load(nx, across, n, warmth, particles);

  /* The first half leaves behind the waves that do not grow. */
  const int steps = (int)(0.5 * folds / rate / DT);
  double growth = 0, last = 1;
  for (int half = 0; half < 2; half++) {
    pic(nx, ny, n, steps, 20, DT, charge, particles, fields, spare, moved, cells, order);
    const double now = amplitude(nx, ny, fields);
    growth = log(now / last);
    last = now;
  }
  rate_over_theory = growth / (steps * DT) / rate;
  gauss_error = check_gauss(nx, ny, n, charge, particles, fields);
  if (size > 0) draw(nx, n, particles, size, picture);

  free(particles), free(spare), free(fields), free(moved), free(cells), free(order);
}

/* Theory is for cold beams, and for a wave that is still small. */
void two_stream(int nx, int ny, int across, double warmth) {
  float no_picture[1];
  phase_space(nx, ny, across, warmth, 9, 0, no_picture);
  printf("growth rate: %.4f of theory\nGauss's law: off by %.1e\n", rate_over_theory, gauss_error);
}
