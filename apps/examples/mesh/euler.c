/* The compressible Euler equations on a mesh of triangles, by finite volumes of second order:
   least-squares slopes, Rusanov's flux and the midpoint rule. vortex.c runs it.

   In OP2's terms the sets are cells and edges. An edge e has the halves 2e and 2e + 1, one in each
   of its cells. The maps and the constant data, which mesh.c makes, are:

   edge_cells   the edge's two cells             normals   out of the first, as long as the edge
   halves       the cell's three half edges      arms      from a half's cell's centre to its middle
   neighbours   the cells across those           weights   of each neighbour in the cell's slopes */
#include <math.h>
#include <omp.h>

enum { DENSITY, MOMENTUM_X, MOMENTUM_Y, ENERGY, UNKNOWNS };

/* How the fluxes reach the cells. */
enum { FASTER_FORM, ATOMICS, GATHER };

#define GAMMA 1.4

static void find_slopes(int cells, int neighbours[][3], double weights[][3][2],
                        double q[][UNKNOWNS], double slopes[][UNKNOWNS][2]) {
  #pragma omp parallel for
  for (int c = 0; c < cells; c++) {
    double slope[UNKNOWNS][2] = {{0}};
    for (int side = 0; side < 3; side++)
      for (int k = 0; k < UNKNOWNS; k++)
        for (int d = 0; d < 2; d++)
          slope[k][d] += weights[c][side][d] * (q[neighbours[c][side]][k] - q[c][k]);
    for (int k = 0; k < UNKNOWNS; k++)
      for (int d = 0; d < 2; d++) slopes[c][k][d] = slope[k][d];
  }
}

static void extrapolate(const double *q, double slope[][2], const double *arm, double *there) {
  for (int k = 0; k < UNKNOWNS; k++) there[k] = q[k] + slope[k][0] * arm[0] + slope[k][1] * arm[1];
}

/* Gives the speed of the fastest wave, times the edge's length. */
static double exact_flux(const double *q, double nx, double ny, double *flux) {
  const double volume = 1 / q[DENSITY];
  const double u = q[MOMENTUM_X] * volume, v = q[MOMENTUM_Y] * volume;
  const double pressure = (GAMMA - 1) * (q[ENERGY] - 0.5 * (q[MOMENTUM_X] * u + q[MOMENTUM_Y] * v));
  const double across = u * nx + v * ny;
  flux[DENSITY] = q[DENSITY] * across;
  flux[MOMENTUM_X] = q[MOMENTUM_X] * across + pressure * nx;
  flux[MOMENTUM_Y] = q[MOMENTUM_Y] * across + pressure * ny;
  flux[ENERGY] = (q[ENERGY] + pressure) * across;
  return fabs(across) + sqrt(GAMMA * pressure * volume * (nx * nx + ny * ny));
}

/* What flows out of cell `from`, through its half edge `half`, into cell `to`. */
static void find_flux(int from, int to, int half, double normals[][2], double arms[][2],
                      double q[][UNKNOWNS], double slopes[][UNKNOWNS][2], double *flux) {
  const double sign = half & 1 ? -1 : 1;
  const double nx = sign * normals[half >> 1][0], ny = sign * normals[half >> 1][1];
  double near[UNKNOWNS], far[UNKNOWNS], near_flux[UNKNOWNS], far_flux[UNKNOWNS];
  extrapolate(q[from], slopes[from], arms[half], near);
  extrapolate(q[to], slopes[to], arms[half ^ 1], far);
  const double near_speed = exact_flux(near, nx, ny, near_flux);
  const double far_speed = exact_flux(far, nx, ny, far_flux);
  const double speed = near_speed > far_speed ? near_speed : far_speed;
  for (int k = 0; k < UNKNOWNS; k++)
    flux[k] = 0.5 * (near_flux[k] + far_flux[k] - speed * (far[k] - near[k]));
}

/* Each edge finds its flux once, and increments both its cells. `outflow` starts and ends as 0. */
static void advance_by_edges(int cells, int edge_cells[][2], double normals[][2], double arms[][2],
                             const double *areas, double q[][UNKNOWNS],
                             double slopes[][UNKNOWNS][2], double outflow[][UNKNOWNS], double dt,
                             double start[][UNKNOWNS], double end[][UNKNOWNS]) {
  #pragma omp parallel for
  for (int e = 0; e < cells / 2 * 3; e++) {
    const int from = edge_cells[e][0], to = edge_cells[e][1];
    double flux[UNKNOWNS];
    find_flux(from, to, 2 * e, normals, arms, q, slopes, flux);
    for (int k = 0; k < UNKNOWNS; k++) {
      #pragma omp atomic
      outflow[from][k] += flux[k];
      #pragma omp atomic
      outflow[to][k] -= flux[k];
    }
  }
  #pragma omp parallel for
  for (int c = 0; c < cells; c++)
    for (int k = 0; k < UNKNOWNS; k++) {
      end[c][k] = start[c][k] - dt / areas[c] * outflow[c][k];
      outflow[c][k] = 0;
    }
}

/* Each cell finds its own three fluxes. That is twice the arithmetic, but nothing is shared. */
static void advance_by_cells(int cells, int neighbours[][3], int halves[][3], double normals[][2],
                             double arms[][2], const double *areas, double q[][UNKNOWNS],
                             double slopes[][UNKNOWNS][2], double dt, double start[][UNKNOWNS],
                             double end[][UNKNOWNS]) {
  #pragma omp parallel for
  for (int c = 0; c < cells; c++) {
    double outflow[UNKNOWNS] = {0};
    for (int side = 0; side < 3; side++) {
      double flux[UNKNOWNS];
      find_flux(c, neighbours[c][side], halves[c][side], normals, arms, q, slopes, flux);
      for (int k = 0; k < UNKNOWNS; k++) outflow[k] += flux[k];
    }
    for (int k = 0; k < UNKNOWNS; k++) end[c][k] = start[c][k] - dt / areas[c] * outflow[k];
  }
}

/* Advances q, and gives the form that it ended with. To find the faster one, the first steps take
   the two in turn, twice, since the first time may include compiling. The arrays from `midway` on
   are working space. */
int euler(int cells, int steps, double dt, int form, int edge_cells[][2], int halves[][3],
          int neighbours[][3], double normals[][2], double arms[][2], double weights[][3][2],
          const double *areas, double q[][UNKNOWNS], double midway[][UNKNOWNS],
          double slopes[][UNKNOWNS][2], double outflow[][UNKNOWNS]) {
  #pragma omp parallel for
  for (int c = 0; c < cells; c++)
    for (int k = 0; k < UNKNOWNS; k++) outflow[c][k] = 0;

  const int trials = form == FASTER_FORM ? 4 : 0;
  double least = INFINITY;
  for (int step = 0; step < steps; step++) {
    const int now = step >= trials ? form : step % 2 ? GATHER : ATOMICS;
    const double began = step < trials ? omp_get_wtime() : 0;
    for (int stage = 0; stage < 2; stage++) {
      double (*from)[UNKNOWNS] = stage == 0 ? q : midway;
      double (*to)[UNKNOWNS] = stage == 0 ? midway : q;
      const double h = stage == 0 ? 0.5 * dt : dt;
      find_slopes(cells, neighbours, weights, from, slopes);
      if (now == ATOMICS)
        advance_by_edges(cells, edge_cells, normals, arms, areas, from, slopes, outflow, h, q, to);
      else
        advance_by_cells(cells, neighbours, halves, normals, arms, areas, from, slopes, h, q, to);
    }
    if (step < trials) {
      const double seconds = omp_get_wtime() - began;
      if (seconds < least) least = seconds, form = now;
    }
  }
  return form;
}
