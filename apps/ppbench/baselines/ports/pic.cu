// apps/examples/pic/pic.c by hand, with a function for each way of depositing the current.
#include <cub/device/device_radix_sort.cuh>

#include "increments.cuh"

enum { X, Y, UX, UY, UZ, COORDINATES };
enum { EX, EY, EZ, BX, BY, BZ };
enum { JX_LOW, JX_HIGH, JY_LOW, JY_HIGH, JZ_00, JZ_10, JZ_01, JZ_11, SHARES };

__device__ int after(int i, int n) { return i + 1 < n ? i + 1 : 0; }
__device__ int before(int i, int n) { return i > 0 ? i - 1 : n - 1; }
__device__ double mix(double a, double b, double t) { return a + t * (b - a); }

__device__ double wrap(double x, int n) {
  x = x < 0 ? x + n : x;
  return x < n ? x : x - n;
}

__device__ void accelerate(double u[3], const double e[3], const double b[3], double dt) {
  const double kick = -0.5 * dt;
  for (int k = 0; k < 3; k++) {
    u[k] += kick * e[k];
  }
  const double turn = kick / sqrt(1 + u[0] * u[0] + u[1] * u[1] + u[2] * u[2]);
  const double t[3] = {turn * b[0], turn * b[1], turn * b[2]};
  const double s = 2 / (1 + t[0] * t[0] + t[1] * t[1] + t[2] * t[2]);
  const double w[3] = {u[0] + u[1] * t[2] - u[2] * t[1], u[1] + u[2] * t[0] - u[0] * t[2],
                       u[2] + u[0] * t[1] - u[1] * t[0]};
  u[0] += s * (w[1] * t[2] - w[2] * t[1]) + kick * e[0];
  u[1] += s * (w[2] * t[0] - w[0] * t[2]) + kick * e[1];
  u[2] += s * (w[0] * t[1] - w[1] * t[0]) + kick * e[2];
}

template <typename Increments>
__device__ void deposit(double* moved, int cell, double x0, double y0, double x1, double y1,
                        double dz) {
  const double dx = x1 - x0, x = 0.5 * (x0 + x1);
  const double dy = y1 - y0, y = 0.5 * (y0 + y1);
  const double twist = dx * dy * (1.0 / 12);
  double shares[SHARES] = {dx * (1 - y),
                           dx * y,
                           dy * (1 - x),
                           dy * x,
                           dz * ((1 - x) * (1 - y) + twist),
                           dz * (x * (1 - y) - twist),
                           dz * ((1 - x) * y - twist),
                           dz * (x * y + twist)};
  Increments::add(moved, cell, shares);
}

// Few particles cross into another cell, so their second piece may go another way.
template <typename Increments, typename Crossings, int Resident>
__global__ void __launch_bounds__(kLanes, Resident)
    push(int nx, int ny, int n, double dt, Out<double> p, In<double> fields, Out<double> moved) {
  const bool exists = global_x() < n;
  const int a = min(global_x(), n - 1);
  const double px = __ldcs(&p[X * n + a]), py = __ldcs(&p[Y * n + a]);
  double u[3] = {__ldcs(&p[UX * n + a]), __ldcs(&p[UY * n + a]), __ldcs(&p[UZ * n + a])};
  const int i = (int)px, i1 = after(i, nx);
  const int j = (int)py, j1 = after(j, ny);
  const double x = px - i, y = py - j;
  const auto f = [&](int component, int row, int column) {
    return fields[(component * ny + row) * nx + column];
  };
  const double e[3] = {
      mix(f(EX, j, i), f(EX, j1, i), y), mix(f(EY, j, i), f(EY, j, i1), x),
      mix(mix(f(EZ, j, i), f(EZ, j, i1), x), mix(f(EZ, j1, i), f(EZ, j1, i1), x), y)};
  const double b[3] = {mix(f(BX, j, i), f(BX, j, i1), x), mix(f(BY, j, i), f(BY, j1, i), y),
                       f(BZ, j, i)};
  accelerate(u, e, b, dt);
  const double time = dt / sqrt(1 + u[0] * u[0] + u[1] * u[1] + u[2] * u[2]);
  const double to_x = x + time * u[0], to_y = y + time * u[1];
  if (exists) {
    __stcs(&p[X * n + a], wrap(i + to_x, nx));
    __stcs(&p[Y * n + a], wrap(j + to_y, ny));
    for (int k = 0; k < 3; k++) {
      __stcs(&p[(UX + k) * n + a], u[k]);
    }
  }

  const int di = (to_x >= 1) - (to_x < 0), dj = (to_y >= 1) - (to_y < 0);
  const bool crosses = exists && (di != 0 || dj != 0);
  double via_x = to_x, via_y = to_y, dz = time * u[2];
  if (__any_sync(kWarp, crosses)) {
    double beyond = 0;
    if (crosses) {
      via_x = di != 0 ? di > 0 : 0.5 * (x + to_x);
      via_y = dj != 0 ? dj > 0 : 0.5 * (y + to_y);
      beyond = dz * (fabs(to_x - via_x) + fabs(to_y - via_y)) / (fabs(to_x - x) + fabs(to_y - y));
    }
    const int to_i = di > 0 ? i1 : di < 0 ? before(i, nx) : i;
    const int to_j = dj > 0 ? j1 : dj < 0 ? before(j, ny) : j;
    deposit<Crossings>(moved, crosses ? to_j * nx + to_i : -1, via_x - di, via_y - dj, to_x - di,
                       to_y - dj, beyond);
    dz -= beyond;
  }
  deposit<Increments>(moved, exists ? j * nx + i : -1, x, y, via_x, via_y, dz);
}

// It also clears the currents, if it is given them.
__global__ void faraday(int nx, int ny, double dt, Out<double> fields, Out<double2> moved) {
  const int cell = global_x(), cells = nx * ny;
  if (cell >= cells) {
    return;
  }
  const int i = cell % nx, j = cell / nx;
  const int right = j * nx + after(i, nx), up = after(j, ny) * nx + i;
  const auto f = [&](int component) { return fields + component * cells; };
  const double bx = f(BX)[cell] - dt * (f(EZ)[up] - f(EZ)[cell]);
  const double by = f(BY)[cell] + dt * (f(EZ)[right] - f(EZ)[cell]);
  const double bz = f(BZ)[cell] - dt * (f(EY)[right] - f(EY)[cell] - f(EX)[up] + f(EX)[cell]);
  f(BX)[cell] = bx, f(BY)[cell] = by, f(BZ)[cell] = bz;
  for (int k = 0; k < SHARES / 2 && moved != nullptr; k++) {
    moved[k * cells + cell] = {};
  }
}

__global__ void ampere(int nx, int ny, double dt, double charge, Out<double> fields,
                       In<double> moved) {
  const int cell = global_x(), cells = nx * ny;
  if (cell >= cells) {
    return;
  }
  const int i = cell % nx, j = cell / nx, i0 = before(i, nx), j0 = before(j, ny);
  const int left = j * nx + i0, down = j0 * nx + i;
  const auto f = [&](int component) { return fields + component * cells; };
  const auto m = [&](int where) { return moved + where * SHARES; };
  const double jx = m(cell)[JX_LOW] + m(down)[JX_HIGH];
  const double jy = m(cell)[JY_LOW] + m(left)[JY_HIGH];
  const double jz = m(cell)[JZ_00] + m(left)[JZ_10] + m(down)[JZ_01] + m(j0 * nx + i0)[JZ_11];
  const double ex = f(EX)[cell] + (dt * (f(BZ)[cell] - f(BZ)[down]) - charge * jx);
  const double ey = f(EY)[cell] - (dt * (f(BZ)[cell] - f(BZ)[left]) + charge * jy);
  const double ez =
      f(EZ)[cell] + (dt * (f(BY)[cell] - f(BY)[left] - f(BX)[cell] + f(BX)[down]) - charge * jz);
  f(EX)[cell] = ex, f(EY)[cell] = ey, f(EZ)[cell] = ez;
}

__global__ void find_cells(int nx, int n, In<double> p, Out<int> cells, Out<int> order) {
  if (const int a = global_x(); a < n) {
    cells[a] = (int)p[Y * n + a] * nx + (int)p[X * n + a];
    order[a] = a;
  }
}

__global__ void permute(int n, In<int> order, In<double> from, Out<double> to) {
  if (const int a = global_x(); a < n) {
    for (int k = 0; k < COORDINATES; k++) {
      to[k * n + a] = from[k * n + order[a]];
    }
  }
}

// Sorts only the bits that a cell's number has, and leaves the order in whichever buffer it ends.
void sort_by_cell(int nx, int ny, int n, const double* from, double* to, int* cells, int* order) {
  static int* const others = allocate<int>(2L * n);
  cub::DoubleBuffer<unsigned> keys((unsigned*)cells, (unsigned*)others);
  cub::DoubleBuffer<int> values(order, others + n);
  const int bits = 32 - __builtin_clz(nx * ny - 1);
  size_t bytes = 0;
  cub::DeviceRadixSort::SortPairs(nullptr, bytes, keys, values, n, 0, bits);
  static char* const scratch = allocate<char>(bytes);
  find_cells<<<blocks(n), kBlock>>>(nx, n, from, cells, order);
  cub::DeviceRadixSort::SortPairs(scratch, bytes, keys, values, n, 0, bits);
  permute<<<blocks(n), kBlock>>>(n, values.Current(), from, to);
}

template <typename Increments, typename Crossings, int Resident = 8>
void pic(int nx, int ny, int n, int steps, int sort_every, double dt, double charge,
         double* particles, double* fields, double* spare, double* moved, int* cells, int* order) {
  double* now = particles;
  const unsigned grid = blocks(nx * ny);
  cudaMemsetAsync(moved, 0, sizeof(double) * SHARES * nx * ny);
  for (int step = 0; step < steps; step++) {
    if (step % sort_every == 0) {
      sort_by_cell(nx, ny, n, now, spare, cells, order);
      std::swap(now, spare);
    }
    push<Increments, Crossings, Resident>
        <<<blocks(n, kLanes), kLanes>>>(nx, ny, n, dt, now, fields, moved);
    faraday<<<grid, kBlock>>>(nx, ny, 0.5 * dt, fields, nullptr);
    ampere<<<grid, kBlock>>>(nx, ny, dt, charge, fields, moved);
    faraday<<<grid, kBlock>>>(nx, ny, 0.5 * dt, fields, (double2*)moved);
  }
  if (now != particles) {
    cudaMemcpyAsync(particles, now, sizeof(double) * COORDINATES * n, cudaMemcpyDeviceToDevice);
  }
}

#define EXPORT(name, ...)                                                                       \
  extern "C" void name(int nx, int ny, int n, int steps, int sort_every, double dt,             \
                       double charge, double* particles, double* fields, double* spare,         \
                       double* moved, int* cells, int* order) {                                 \
    pic<__VA_ARGS__>(nx, ny, n, steps, sort_every, dt, charge, particles, fields, spare, moved, \
                     cells, order);                                                             \
  }
EXPORT(direct, Direct, Direct)
EXPORT(matched, Matched<Direct>, Direct)
EXPORT(transposed, Transposed, Transposed)
EXPORT(ranked, Ranked, Transposed)
EXPORT(ranked_in_56_registers, Ranked, Transposed, 9)
EXPORT(matched_and_transposed, Matched<Transposed>, Transposed)
