#include "port.cuh"

__global__ void stream_and_collide(int nx, int ny, float omega, In<unsigned char> solid,
                                   In<float> src, Out<float> dst) {
  constexpr int Q = 9;
  constexpr int cx[Q] = {0, 1, 0, -1, 0, 1, -1, -1, 1};
  constexpr int cy[Q] = {0, 0, 1, 0, -1, 1, 1, -1, -1};
  constexpr int opposite[Q] = {0, 3, 4, 1, 2, 7, 8, 5, 6};
  constexpr float weight[Q] = {4.0f / 9,  1.0f / 9,  1.0f / 9,  1.0f / 9, 1.0f / 9,
                               1.0f / 36, 1.0f / 36, 1.0f / 36, 1.0f / 36};
  const int x = global_x(), y = blockIdx.y;
  if (x >= nx) {
    return;
  }
  const int xs[3] = {x == nx - 1 ? 0 : x + 1, x, x == 0 ? nx - 1 : x - 1};
  const int ys[3] = {y == ny - 1 ? 0 : y + 1, y, y == 0 ? ny - 1 : y - 1};
  const bool is_solid = solid[y * nx + x];
  float f[Q], rho = 0, ux = 0, uy = 0;
#pragma unroll
  for (int q = 0; q < Q; q++) {
    f[q] = src[(q * ny + ys[1 + cy[q]]) * nx + xs[1 + cx[q]]];
    rho += f[q];
    ux += cx[q] * f[q];
    uy += cy[q] * f[q];
  }
  ux /= rho;
  uy /= rho;
#pragma unroll
  for (int q = 0; q < Q; q++) {
    const float cu = 3.0f * (cx[q] * ux + cy[q] * uy);
    const float feq = weight[q] * rho * (1.0f + cu + 0.5f * cu * cu - 1.5f * (ux * ux + uy * uy));
    dst[(q * ny + y) * nx + x] = is_solid ? f[opposite[q]] : f[q] + omega * (feq - f[q]);
  }
}

extern "C" void lbm(int steps, int nx, int ny, float omega, const unsigned char* solid,
                    float* cells, float* spare) {
  for (int t = 0; t < steps; t++) {
    stream_and_collide<<<dim3(blocks(nx), ny), kBlock>>>(nx, ny, omega, solid, cells, spare);
    std::swap(cells, spare);
  }
}
