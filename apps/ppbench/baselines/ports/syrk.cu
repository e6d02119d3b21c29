#include "port.cuh"

constexpr int kSide = 16;

// Both factors run along rows, so only a pass through shared memory coalesces them.
__global__ void update(int n, int m, double alpha, double beta, Out<double> C, In<double> A) {
  __shared__ double left[kSide][kSide + 1], right[kSide][kSide + 1];
  if (blockIdx.x > blockIdx.y) {
    return;
  }
  const int x = threadIdx.x, y = threadIdx.y, i = global_y(), j = global_x();
  const int right_row = blockIdx.x * kSide + y;
  double sum = 0;
  for (int start = 0; start < m; start += kSide) {
    left[y][x] = i < n && start + x < m ? A[i * m + start + x] : 0;
    right[y][x] = right_row < n && start + x < m ? A[right_row * m + start + x] : 0;
    __syncthreads();
    for (int k = 0; k < kSide; k++) {
      sum += left[y][k] * right[x][k];
    }
    __syncthreads();
  }
  if (i < n && j <= i) {
    C[i * n + j] = alpha * sum + beta * C[i * n + j];
  }
}

extern "C" void syrk(int n, int m, double alpha, double beta, double* C, double* A) {
  update<<<dim3(blocks(n, kSide), blocks(n, kSide)), dim3(kSide, kSide)>>>(n, m, alpha, beta, C, A);
}
