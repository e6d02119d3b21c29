/* An electromagnetic particle-in-cell code in two dimensions, with three components of velocity.
   Electrons move through fixed ions in a periodic box. two_stream.c runs it.

   A cell's side, the speed of light, and an electron's charge over its mass are 1, 1 and -1. */
#include <math.h>
#include <perfport/primitives.h>
#include <string.h>

/* A particle: its place, and its momentum half a step earlier. */
enum { X, Y, UX, UY, UZ, COORDINATES };

/* Yee's grid. EZ is at a cell's low corner and BZ at its centre. EX and BY are in the middle of
   its low side along x, and EY and BX in the middle of its low side along y. */
enum { EX, EY, EZ, BX, BY, BZ, COMPONENTS };

/* What the particles in a cell add to the current on its four sides and at its four corners. */
enum { JX_LOW, JX_HIGH, JY_LOW, JY_HIGH, JZ_00, JZ_10, JZ_01, JZ_11, SHARES };

static int after(int i, int n) { return i + 1 < n ? i + 1 : 0; }
static int before(int i, int n) { return i > 0 ? i - 1 : n - 1; }
static double mix(double a, double b, double t) { return a + t * (b - a); }

static double wrap(double x, int n) {
  if (x < 0) x += n;
  return x < n ? x : x - n;
}

/* Boris's rule: half of the electric kick, a rotation, and the other half. */
static void accelerate(double u[3], const double e[3], const double b[3], double dt) {
  const double kick = -0.5 * dt;
  for (int k = 0; k < 3; k++) u[k] += kick * e[k];
  const double turn = kick / sqrt(1 + u[0] * u[0] + u[1] * u[1] + u[2] * u[2]);
  const double t[3] = {turn * b[0], turn * b[1], turn * b[2]};
  const double s = 2 / (1 + t[0] * t[0] + t[1] * t[1] + t[2] * t[2]);
  const double w[3] = {u[0] + u[1] * t[2] - u[2] * t[1], u[1] + u[2] * t[0] - u[0] * t[2],
                       u[2] + u[0] * t[1] - u[1] * t[0]};
  u[0] += s * (w[1] * t[2] - w[2] * t[1]) + kick * e[0];
  u[1] += s * (w[2] * t[0] - w[0] * t[2]) + kick * e[1];
  u[2] += s * (w[0] * t[1] - w[1] * t[0]) + kick * e[2];
}

/* A straight move within one cell, measured from its low corner. What crosses each side is exactly
   what the corners' charges lose and gain, so Gauss's law stays true. */
static void deposit(double *cell, double x0, double y0, double x1, double y1, double dz) {
  const double dx = x1 - x0, x = 0.5 * (x0 + x1);
  const double dy = y1 - y0, y = 0.5 * (y0 + y1);
  const double twist = dx * dy * (1.0 / 12);
  const double shares[SHARES] = {dx * (1 - y),
                                 dx * y,
                                 dy * (1 - x),
                                 dy * x,
                                 dz * ((1 - x) * (1 - y) + twist),
                                 dz * (x * (1 - y) - twist),
                                 dz * ((1 - x) * y - twist),
                                 dz * (x * y + twist)};
  for (int k = 0; k < SHARES; k++) {
    #pragma omp atomic
    cell[k] += shares[k];
  }
}

static void push(int nx, int ny, int n, double dt, double p[][n], double f[][ny][nx],
                 double moved[][nx][SHARES]) {
  #pragma omp parallel for
  for (int a = 0; a < n; a++) {
    const int i = (int)p[X][a], i1 = after(i, nx);
    const int j = (int)p[Y][a], j1 = after(j, ny);
    const double x = p[X][a] - i, y = p[Y][a] - j;
    double u[3] = {p[UX][a], p[UY][a], p[UZ][a]};

    /* Each component has the weights of its own current, which conserves energy best. */
    const double e[3] = {
        mix(f[EX][j][i], f[EX][j1][i], y), mix(f[EY][j][i], f[EY][j][i1], x),
        mix(mix(f[EZ][j][i], f[EZ][j][i1], x), mix(f[EZ][j1][i], f[EZ][j1][i1], x), y)};
    const double b[3] = {mix(f[BX][j][i], f[BX][j][i1], x), mix(f[BY][j][i], f[BY][j1][i], y),
                         f[BZ][j][i]};
    accelerate(u, e, b, dt);
    const double time = dt / sqrt(1 + u[0] * u[0] + u[1] * u[1] + u[2] * u[2]);
    const double to_x = x + time * u[0], to_y = y + time * u[1];
    p[X][a] = wrap(i + to_x, nx);
    p[Y][a] = wrap(j + to_y, ny);
    for (int k = 0; k < 3; k++) p[UX + k][a] = u[k];

    /* Umeda's zigzag: a move into another cell goes by way of a point that the two share. */
    const int di = (to_x >= 1) - (to_x < 0), dj = (to_y >= 1) - (to_y < 0);
    double via_x = to_x, via_y = to_y, dz = time * u[2];
    if (di != 0 || dj != 0) {
      via_x = di != 0 ? di > 0 : 0.5 * (x + to_x);
      via_y = dj != 0 ? dj > 0 : 0.5 * (y + to_y);
      const double beyond =
          dz * (fabs(to_x - via_x) + fabs(to_y - via_y)) / (fabs(to_x - x) + fabs(to_y - y));
      const int to_i = di > 0 ? i1 : di < 0 ? before(i, nx) : i;
      const int to_j = dj > 0 ? j1 : dj < 0 ? before(j, ny) : j;
      deposit(moved[to_j][to_i], via_x - di, via_y - dj, to_x - di, to_y - dj, beyond);
      dz -= beyond;
    }
    deposit(moved[j][i], x, y, via_x, via_y, dz);
  }
}

static void faraday(int nx, int ny, double dt, double f[][ny][nx]) {
  #pragma omp parallel for
  for (int j = 0; j < ny; j++)
    for (int i = 0; i < nx; i++) {
      const int i1 = after(i, nx), j1 = after(j, ny);
      f[BX][j][i] -= dt * (f[EZ][j1][i] - f[EZ][j][i]);
      f[BY][j][i] += dt * (f[EZ][j][i1] - f[EZ][j][i]);
      f[BZ][j][i] -= dt * (f[EY][j][i1] - f[EY][j][i] - f[EX][j1][i] + f[EX][j][i]);
    }
}

static void ampere(int nx, int ny, double dt, double charge, double f[][ny][nx],
                   double moved[][nx][SHARES]) {
  #pragma omp parallel for
  for (int j = 0; j < ny; j++)
    for (int i = 0; i < nx; i++) {
      const int i0 = before(i, nx), j0 = before(j, ny);
      const double jx = moved[j][i][JX_LOW] + moved[j0][i][JX_HIGH];
      const double jy = moved[j][i][JY_LOW] + moved[j][i0][JY_HIGH];
      const double jz = moved[j][i][JZ_00] + moved[j][i0][JZ_10] + moved[j0][i][JZ_01] +
                        moved[j0][i0][JZ_11];
      f[EX][j][i] += dt * (f[BZ][j][i] - f[BZ][j0][i]) - charge * jx;
      f[EY][j][i] -= dt * (f[BZ][j][i] - f[BZ][j][i0]) + charge * jy;
      f[EZ][j][i] += dt * (f[BY][j][i] - f[BY][j][i0] - f[BX][j][i] + f[BX][j0][i]) - charge * jz;
    }
}

/* Neighbours in memory then read the same fields, and add to the same currents. */
static void sort_by_cell(int nx, int n, double from[][n], double to[][n], int *cells, int *order) {
  #pragma omp parallel for
  for (int a = 0; a < n; a++) {
    cells[a] = (int)from[Y][a] * nx + (int)from[X][a];
    order[a] = a;
  }
  pp_array_sort_by_key(n, cells, order);
  #pragma omp parallel for
  for (int a = 0; a < n; a++)
    for (int k = 0; k < COORDINATES; k++) to[k][a] = from[k][order[a]];
}

/* Advances n particles, each of which carries `charge`. Light needs dt < 0.707. The arrays from
   `spare` on are working space. */
void pic(int nx, int ny, int n, int steps, int sort_every, double dt, double charge,
         double particles[COORDINATES][n], double fields[COMPONENTS][ny][nx],
         double spare[COORDINATES][n], double moved[ny][nx][SHARES], int *cells, int *order) {
  double (*now)[n] = particles;
  for (int done = 0; done < steps; done += sort_every) {
    double (*sorted)[n] = now == particles ? spare : particles;
    sort_by_cell(nx, n, now, sorted, cells, order);
    now = sorted;
    const int round = steps - done < sort_every ? steps - done : sort_every;
    for (int step = 0; step < round; step++) {
      #pragma omp parallel for
      for (int j = 0; j < ny; j++) memset(moved[j], 0, sizeof(double) * SHARES * nx);
      push(nx, ny, n, dt, now, fields, moved);
      faraday(nx, ny, 0.5 * dt, fields);
      ampere(nx, ny, dt, charge, fields, moved);
      faraday(nx, ny, 0.5 * dt, fields);
    }
  }
  if (now != particles) memcpy(particles, now, sizeof(double) * COORDINATES * n);
}
