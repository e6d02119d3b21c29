#include <cub/block/block_reduce.cuh>

#include "csr.cuh"

__global__ void add_products(int n, In<double> x, In<double> y, Out<double> result) {
  double sum = 0;
  for (int i = global_x(); i < n; i += grid_size()) {
    sum += x[i] * y[i];
  }
  sum = cub::BlockReduce<double, kBlock>().Sum(sum);
  if (threadIdx.x == 0) {
    atomicAdd(result, sum);
  }
}

static void dot(int n, const double* x, const double* y, double* result) {
  cudaMemsetAsync(result, 0, sizeof(double));
  add_products<<<resident_blocks(n), kBlock>>>(n, x, y, result);
}

// w = x + (above / *below) y. The divisor stays on the card, which saves a wait.
__global__ void add_scaled(int n, const double* x, double above, In<double> below, const double* y,
                           double* w) {
  const int i = global_x();
  if (i < n) {
    w[i] = x[i] + above / *below * y[i];
  }
}

__global__ void turn(int n, In<double> r, double beta, Out<double> p) {
  const int i = global_x();
  if (i < n) {
    p[i] = r[i] + beta * p[i];
  }
}

extern "C" void cg(int n, int max_iterations, double tolerance, const int* row_start,
                   const int* column, const double* value, const double* b, double* x, double* r,
                   double* p, double* Ap) {
  static double* const sum = allocate<double>(1);
  const auto residual = [&] {
    double result = 0;
    dot(n, r, r, sum);
    cudaMemcpy(&result, sum, sizeof result, cudaMemcpyDeviceToHost);
    return result;
  };
  cudaMemsetAsync(x, 0, n * sizeof(double));
  cudaMemcpyAsync(r, b, n * sizeof(double), cudaMemcpyDeviceToDevice);
  cudaMemcpyAsync(p, b, n * sizeof(double), cudaMemcpyDeviceToDevice);
  double rr = residual();
  for (int iteration = 0; iteration < max_iterations && sqrt(rr) > tolerance; iteration++) {
    multiply(n, row_start, column, value, p, Ap);
    dot(n, p, Ap, sum);
    add_scaled<<<blocks(n), kBlock>>>(n, x, rr, sum, p, x);
    add_scaled<<<blocks(n), kBlock>>>(n, r, -rr, sum, Ap, r);
    const double old_rr = std::exchange(rr, residual());
    turn<<<blocks(n), kBlock>>>(n, r, rr / old_rr, p);
  }
}
