#include "port.cuh"

__global__ void descend(int cols, In<int> wall, In<int> src, Out<int> dst) {
  const int n = global_x();
  if (n < cols) {
    dst[n] = wall[n] + min(src[n], min(src[max(n - 1, 0)], src[min(n + 1, cols - 1)]));
  }
}

extern "C" void pathfinder(int rows, int cols, const int* wall, int* src, int* dst) {
  cudaMemcpyAsync(dst, wall, cols * sizeof(int), cudaMemcpyDeviceToDevice);
  for (int t = 1; t < rows; t++) {
    std::swap(src, dst);
    descend<<<blocks(cols), kBlock>>>(cols, wall + t * cols, src, dst);
  }
}
