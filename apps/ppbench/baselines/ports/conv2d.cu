#include "port.cuh"

constexpr int kRadius = 2, kWidth = 2 * kRadius + 1;

__constant__ float weights[kWidth][kWidth];

__global__ void filter(int height, int width, In<float> in, Out<float> out) {
  const int x = global_x(), y = global_y();
  if (x >= kRadius && x < width - kRadius && y >= kRadius && y < height - kRadius) {
    float sum = 0;
    for (int i = -kRadius; i <= kRadius; i++) {
      const float* row = &in[(y + i) * width + x];
      for (int j = -kRadius; j <= kRadius; j++) {
        sum += weights[i + kRadius][j + kRadius] * row[j];
      }
    }
    out[y * width + x] = sum;
  }
}

extern "C" void conv2d(int height, int width, const float* in, const float* mask, float* out) {
  cudaMemcpyToSymbolAsync(weights, mask, sizeof weights, 0, cudaMemcpyDeviceToDevice);
  filter<<<tiles(width, height), kTile>>>(height, width, in, out);
}
