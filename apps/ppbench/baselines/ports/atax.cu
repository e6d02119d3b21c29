#include "port.cuh"

// A thread for each whole column would leave most of the card idle.
constexpr int kRowsPerThread = 64;

__global__ void row_sums(int m, int n, In<double> A, In<double> x, Out<double> tmp) {
  const int i = global_x() / 32, lane = threadIdx.x % 32;
  if (i < m) {
    double sum = 0;
    for (int j = lane; j < n; j += 32) {
      sum += A[i * n + j] * x[j];
    }
    sum = sum_of_lanes<32>(sum);
    if (lane == 0) {
      tmp[i] = sum;
    }
  }
}

__global__ void column_sums(int m, int n, In<double> A, In<double> tmp, Out<double> y) {
  const int j = global_x(), first = blockIdx.y * kRowsPerThread;
  if (j < n) {
    double sum = 0;
    for (int i = first; i < min(first + kRowsPerThread, m); i++) {
      sum += A[i * n + j] * tmp[i];
    }
    atomicAdd(&y[j], sum);
  }
}

extern "C" void atax(int m, int n, double* A, double* x, double* y, double* tmp) {
  cudaMemsetAsync(y, 0, n * sizeof(double));
  row_sums<<<blocks(32L * m), kBlock>>>(m, n, A, x, tmp);
  column_sums<<<dim3(blocks(n), blocks(m, kRowsPerThread)), kBlock>>>(m, n, A, tmp, y);
}
