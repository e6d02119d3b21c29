#include "port.cuh"

constexpr int kRowsPerThread = 32;

__global__ void average(int m, int n, In<double> data, Out<double> mean) {
  const int j = global_x(), first = blockIdx.y * kRowsPerThread;
  if (j < m) {
    double sum = 0;
    for (int i = first; i < min(first + kRowsPerThread, n); i++) {
      sum += data[i * m + j];
    }
    atomicAdd(&mean[j], sum / n);
  }
}

__global__ void centre(int m, int n, Out<double> data, In<double> mean) {
  const int j = global_x(), i = global_y();
  if (i < n && j < m) {
    data[i * m + j] -= mean[j];
  }
}

__global__ void products(int m, int n, In<double> data, Out<double> cov) {
  const int j = global_x(), i = global_y();
  if (j < m && i <= j) {
    double sum = 0;
    for (int k = 0; k < n; k++) {
      sum += data[k * m + i] * data[k * m + j];
    }
    cov[i * m + j] = cov[j * m + i] = sum / (n - 1.0);
  }
}

extern "C" void covariance(int m, int n, double* data, double* cov, double* mean) {
  cudaMemsetAsync(mean, 0, m * sizeof(double));
  average<<<dim3(blocks(m), blocks(n, kRowsPerThread)), kBlock>>>(m, n, data, mean);
  centre<<<tiles(m, n), kTile>>>(m, n, data, mean);
  products<<<tiles(m, m), kTile>>>(m, n, data, cov);
}
