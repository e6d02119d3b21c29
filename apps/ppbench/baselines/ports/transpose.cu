#include "port.cuh"

// Through shared memory, so that both the loads and the stores coalesce.
__global__ void flip(int rows, int cols, In<float> in, Out<float> out) {
  __shared__ float tile[32][33];
  const int left = blockIdx.x * 32, top = blockIdx.y * 32, x = threadIdx.x;
#pragma unroll
  for (int step = 0; step < 32; step += 8) {
    const int y = threadIdx.y + step;
    if (top + y < rows && left + x < cols) {
      tile[y][x] = in[(top + y) * cols + left + x];
    }
  }
  __syncthreads();
#pragma unroll
  for (int step = 0; step < 32; step += 8) {
    const int y = threadIdx.y + step;
    if (left + y < cols && top + x < rows) {
      out[(left + y) * rows + top + x] = tile[x][y];
    }
  }
}

extern "C" void transpose(int rows, int cols, const float* in, float* out) {
  flip<<<dim3(blocks(cols, 32), blocks(rows, 32)), dim3(32, 8)>>>(rows, cols, in, out);
}
