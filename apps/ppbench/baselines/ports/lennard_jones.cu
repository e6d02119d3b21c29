#include <cub/block/block_reduce.cuh>

#include "port.cuh"

// Neighbouring lanes share an atom, so that the loads of its list coalesce.
constexpr int kLanes = 8;

__global__ void forces(int atoms, int max_neighbours, double cutoff, In<double3> position,
                       In<int> neighbour_count, In<int> neighbours, Out<double3> force,
                       Out<double> energy) {
  const int i = global_x() / kLanes, lane = threadIdx.x % kLanes;
  double3 f = {};
  double total = 0;
  if (i < atoms) {
    const double3 here = position[i];
    for (int k = lane; k < neighbour_count[i]; k += kLanes) {
      const double3 other = position[neighbours[i * max_neighbours + k]];
      const double dx = here.x - other.x, dy = here.y - other.y, dz = here.z - other.z;
      const double r2 = dx * dx + dy * dy + dz * dz;
      if (r2 < cutoff * cutoff) {
        const double s2 = 1.0 / r2, s6 = s2 * s2 * s2;
        const double strength = 48.0 * s6 * (s6 - 0.5) * s2;
        f.x += dx * strength;
        f.y += dy * strength;
        f.z += dz * strength;
        total += 2.0 * s6 * (s6 - 1.0);
      }
    }
  }
  f = {sum_of_lanes<kLanes>(f.x), sum_of_lanes<kLanes>(f.y), sum_of_lanes<kLanes>(f.z)};
  if (i < atoms && lane == 0) {
    force[i] = f;
  }
  total = cub::BlockReduce<double, kBlock>().Sum(total);
  if (threadIdx.x == 0) {
    atomicAdd(energy, total);
  }
}

extern "C" void lennard_jones(int atoms, int max_neighbours, double cutoff, const double3* position,
                              const int* neighbour_count, const int* neighbours, double3* force,
                              double* energy) {
  cudaMemsetAsync(energy, 0, sizeof(double));
  forces<<<blocks(long{atoms} * kLanes), kBlock>>>(atoms, max_neighbours, cutoff, position,
                                                   neighbour_count, neighbours, force, energy);
}
