/* A Lagrangian step of compressible flow on a staggered grid, in the manner of CloverLeaf: cells
 * count from 1 and have a halo of one, and velocities are on their corners. */
#include <math.h>

#define GAMMA 1.4
#define SAFETY 0.5
#define CELL(j, k) ((k) * (nx + 2) + (j))
#define NODE(j, k) (((k) - 1) * (nx + 1) + (j) - 1)
#define MIN(a, b) ((a) < (b) ? (a) : (b))

/* The differences of a velocity across cell (j, k). */
#define ACROSS_X(u) \
  (0.5 * (u[NODE(j + 1, k)] + u[NODE(j + 1, k + 1)] - u[NODE(j, k)] - u[NODE(j, k + 1)]))
#define ACROSS_Y(v) \
  (0.5 * (v[NODE(j, k + 1)] + v[NODE(j + 1, k + 1)] - v[NODE(j, k)] - v[NODE(j + 1, k)]))

static void ideal_gas(int nx, int ny, const double* density, const double* energy,
                      double* pressure, double* soundspeed) {
  int j, k;
#pragma omp for private(j)
  for (k = 0; k <= ny + 1; k++) {
    for (j = 0; j <= nx + 1; j++) {
      pressure[CELL(j, k)] = (GAMMA - 1.0) * density[CELL(j, k)] * energy[CELL(j, k)];
      soundspeed[CELL(j, k)] = sqrt(GAMMA * pressure[CELL(j, k)] / density[CELL(j, k)]);
    }
  }
}

static void artificial_viscosity(int nx, int ny, const double* density, const double* xvel,
                                 const double* yvel, double* viscosity) {
  int j, k;
  double squeeze;
#pragma omp for private(j, squeeze)
  for (k = 1; k <= ny; k++) {
    for (j = 1; j <= nx; j++) {
      squeeze = ACROSS_X(xvel) + ACROSS_Y(yvel);
      if (squeeze >= 0.0)
        viscosity[CELL(j, k)] = 0.0;
      else
        viscosity[CELL(j, k)] = 2.0 * density[CELL(j, k)] * squeeze * squeeze;
    }
  }
}

static double time_step(int nx, int ny, double h, const double* density, const double* soundspeed,
                        const double* viscosity, const double* xvel, const double* yvel) {
  int j, k;
  double signal, flow, dt = 1.0e21;
#pragma omp parallel for private(j, signal, flow) reduction(min : dt)
  for (k = 1; k <= ny; k++) {
    for (j = 1; j <= nx; j++) {
      signal = sqrt(soundspeed[CELL(j, k)] * soundspeed[CELL(j, k)] +
                    2.0 * viscosity[CELL(j, k)] / density[CELL(j, k)]);
      flow = fabs(xvel[NODE(j, k)]) + fabs(yvel[NODE(j, k)]);
      dt = MIN(dt, SAFETY * h / (signal + flow));
    }
  }
  return dt;
}

static void accelerate(int nx, int ny, double h, double dt, const double* density,
                       const double* pressure, const double* viscosity, const double* xvel0,
                       const double* yvel0, double* xvel1, double* yvel1) {
  int j, k;
#pragma omp for private(j)
  for (k = 1; k <= ny + 1; k++) {
    for (j = 1; j <= nx + 1; j++) {
      double mass = 0.25 * h * h *
                    (density[CELL(j - 1, k - 1)] + density[CELL(j, k - 1)] +
                     density[CELL(j - 1, k)] + density[CELL(j, k)]);
      double sw = pressure[CELL(j - 1, k - 1)] + viscosity[CELL(j - 1, k - 1)];
      double se = pressure[CELL(j, k - 1)] + viscosity[CELL(j, k - 1)];
      double nw = pressure[CELL(j - 1, k)] + viscosity[CELL(j - 1, k)];
      double ne = pressure[CELL(j, k)] + viscosity[CELL(j, k)];
      double push = 0.5 * dt * h / mass;
      xvel1[NODE(j, k)] = xvel0[NODE(j, k)] - push * (ne + se - nw - sw);
      yvel1[NODE(j, k)] = yvel0[NODE(j, k)] - push * (ne + nw - se - sw);
    }
  }
}

static void pdv(int nx, int ny, double h, double dt, const double* pressure,
                const double* viscosity, const double* xvel, const double* yvel,
                const double* density0, const double* energy0, double* density1, double* energy1) {
  int j, k;
#pragma omp for private(j)
  for (k = 1; k <= ny; k++) {
    for (j = 1; j <= nx; j++) {
      double growth = dt / h * (ACROSS_X(xvel) + ACROSS_Y(yvel));
      double stress = pressure[CELL(j, k)] + viscosity[CELL(j, k)];
      energy1[CELL(j, k)] = energy0[CELL(j, k)] - stress * growth / density0[CELL(j, k)];
      density1[CELL(j, k)] = density0[CELL(j, k)] / (1.0 + growth);
    }
  }
}

void hydro(int nx, int ny, double h, const double* density0, const double* energy0,
           const double* xvel0, const double* yvel0, double* pressure, double* soundspeed,
           double* viscosity, double* density1, double* energy1, double* xvel1, double* yvel1) {
  double dt;

#pragma omp parallel
  {
    ideal_gas(nx, ny, density0, energy0, pressure, soundspeed);
    artificial_viscosity(nx, ny, density0, xvel0, yvel0, viscosity);
  }
  dt = time_step(nx, ny, h, density0, soundspeed, viscosity, xvel0, yvel0);
#pragma omp parallel
  {
    accelerate(nx, ny, h, dt, density0, pressure, viscosity, xvel0, yvel0, xvel1, yvel1);
    pdv(nx, ny, h, dt, pressure, viscosity, xvel1, yvel1, density0, energy0, density1, energy1);
  }
}
