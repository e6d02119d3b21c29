#include <cub/block/block_reduce.cuh>

#include "port.cuh"

#define CELL(j, k) ((k) * (nx + 2) + (j))
#define NODE(j, k) (((k) - 1) * (nx + 1) + (j) - 1)

constexpr double kGamma = 1.4, kSafety = 0.5, kLongestStep = 1.0e21;

__device__ double divergence(int nx, int j, int k, In<double> u, In<double> v) {
  const int sw = NODE(j, k), se = NODE(j + 1, k), nw = NODE(j, k + 1), ne = NODE(j + 1, k + 1);
  return 0.5 * (u[se] + u[ne] - u[sw] - u[nw]) + 0.5 * (v[nw] + v[ne] - v[sw] - v[se]);
}

__global__ void ideal_gas(int cells, In<double> density, In<double> energy, Out<double> pressure,
                          Out<double> soundspeed, Out<double> dt) {
  const int i = global_x();
  if (i < cells) {
    pressure[i] = (kGamma - 1.0) * density[i] * energy[i];
    soundspeed[i] = sqrt(kGamma * pressure[i] / density[i]);
  }
  if (i == 0) {
    *dt = kLongestStep;
  }
}

__global__ void artificial_viscosity(int nx, int ny, In<double> density, In<double> xvel,
                                     In<double> yvel, Out<double> viscosity) {
  const int j = global_x() + 1, k = global_y() + 1;
  if (j <= nx && k <= ny) {
    const double squeeze = divergence(nx, j, k, xvel, yvel), rho = density[CELL(j, k)];
    viscosity[CELL(j, k)] = squeeze >= 0.0 ? 0.0 : 2.0 * rho * squeeze * squeeze;
  }
}

// A block for each row. Positive doubles are ordered as their bits are.
__global__ void time_step(int nx, double h, In<double> density, In<double> soundspeed,
                          In<double> viscosity, In<double> xvel, In<double> yvel, Out<double> dt) {
  const int k = blockIdx.x + 1;
  double least = kLongestStep;
  for (int j = threadIdx.x + 1; j <= nx; j += kBlock) {
    const int at = CELL(j, k);
    const double signal = sqrt(soundspeed[at] * soundspeed[at] + 2.0 * viscosity[at] / density[at]);
    least = fmin(least, kSafety * h / (signal + fabs(xvel[NODE(j, k)]) + fabs(yvel[NODE(j, k)])));
  }
  least = cub::BlockReduce<double, kBlock>().Reduce(least, [](double a, double b) {
    return fmin(a, b);
  });
  if (threadIdx.x == 0) {
    atomicMin(reinterpret_cast<long long*>(dt), __double_as_longlong(least));
  }
}

__global__ void accelerate(int nx, int ny, double h, In<double> dt, In<double> density,
                           In<double> pressure, In<double> viscosity, In<double> xvel0,
                           In<double> yvel0, Out<double> xvel1, Out<double> yvel1) {
  const int j = global_x() + 1, k = global_y() + 1;
  if (j <= nx + 1 && k <= ny + 1) {
    const int a = CELL(j - 1, k - 1), b = CELL(j, k - 1), c = CELL(j - 1, k), d = CELL(j, k);
    const double mass = 0.25 * h * h * (density[a] + density[b] + density[c] + density[d]);
    const double sw = pressure[a] + viscosity[a], se = pressure[b] + viscosity[b];
    const double nw = pressure[c] + viscosity[c], ne = pressure[d] + viscosity[d];
    const double u = xvel0[NODE(j, k)], v = yvel0[NODE(j, k)];
    const double push = 0.5 * *dt * h / mass;
    xvel1[NODE(j, k)] = u - push * (ne + se - nw - sw);
    yvel1[NODE(j, k)] = v - push * (ne + nw - se - sw);
  }
}

__global__ void pdv(int nx, int ny, double h, In<double> dt, In<double> pressure,
                    In<double> viscosity, In<double> xvel, In<double> yvel, In<double> density0,
                    In<double> energy0, Out<double> density1, Out<double> energy1) {
  const int j = global_x() + 1, k = global_y() + 1, at = CELL(j, k);
  if (j <= nx && k <= ny) {
    const double stress = pressure[at] + viscosity[at], rho = density0[at], energy = energy0[at];
    const double growth = divergence(nx, j, k, xvel, yvel) * (*dt / h);
    energy1[at] = energy - stress * growth / rho;
    density1[at] = rho / (1.0 + growth);
  }
}

extern "C" void hydro(int nx, int ny, double h, const double* density0, const double* energy0,
                      const double* xvel0, const double* yvel0, double* pressure,
                      double* soundspeed, double* viscosity, double* density1, double* energy1,
                      double* xvel1, double* yvel1) {
  static double* const dt = allocate<double>(1);
  const int cells = (nx + 2) * (ny + 2);
  ideal_gas<<<blocks(cells), kBlock>>>(cells, density0, energy0, pressure, soundspeed, dt);
  artificial_viscosity<<<tiles(nx, ny), kTile>>>(nx, ny, density0, xvel0, yvel0, viscosity);
  time_step<<<ny, kBlock>>>(nx, h, density0, soundspeed, viscosity, xvel0, yvel0, dt);
  accelerate<<<tiles(nx + 1, ny + 1), kTile>>>(nx, ny, h, dt, density0, pressure, viscosity, xvel0,
                                               yvel0, xvel1, yvel1);
  pdv<<<tiles(nx, ny), kTile>>>(nx, ny, h, dt, pressure, viscosity, xvel1, yvel1, density0, energy0,
                                density1, energy1);
}
