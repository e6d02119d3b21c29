#include "port.cuh"

__global__ void sweep(int n, double h, In<double> f, In<double> u, Out<double> unew) {
  const int k = global_x(), j = global_y(), i = blockIdx.z + 1, at = (i * n + j) * n + k;
  if (j >= 1 && j <= n - 2 && k >= 1 && k <= n - 2) {
    unew[at] = (u[at - n * n] + u[at + n * n] + u[at - n] + u[at + n] + u[at - 1] + u[at + 1] +
                h * h * f[at]) *
               (1.0 / 6.0);
  }
}

extern "C" void jacobi3d(int sweeps, int n, double h, const double* f, double* u, double* unew) {
  dim3 grid = tiles(n, n);
  grid.z = n - 2;
  for (int s = 0; s < sweeps; s++) {
    sweep<<<grid, kTile>>>(n, h, f, u, unew);
    std::swap(u, unew);
  }
}
