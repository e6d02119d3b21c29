#include "port.cuh"

__global__ void step_ey(int nx, int ny, Out<double> ey, In<double> hz, In<double> source) {
  const int j = global_x(), i = global_y(), at = i * ny + j;
  if (i < nx && j < ny) {
    ey[at] = i == 0 ? *source : ey[at] - 0.5 * (hz[at] - hz[at - ny]);
  }
}

__global__ void step_ex(int nx, int ny, Out<double> ex, In<double> hz) {
  const int j = global_x(), i = global_y(), at = i * ny + j;
  if (i < nx && j > 0 && j < ny) {
    ex[at] -= 0.5 * (hz[at] - hz[at - 1]);
  }
}

__global__ void step_hz(int nx, int ny, In<double> ex, In<double> ey, Out<double> hz) {
  const int j = global_x(), i = global_y(), at = i * ny + j;
  if (i < nx - 1 && j < ny - 1) {
    hz[at] -= 0.7 * (ex[at + 1] - ex[at] + ey[at + ny] - ey[at]);
  }
}

extern "C" void fdtd(int steps, int nx, int ny, double* ex, double* ey, double* hz,
                     double* source) {
  for (int t = 0; t < steps; t++) {
    step_ey<<<tiles(ny, nx), kTile>>>(nx, ny, ey, hz, source + t);
    step_ex<<<tiles(ny, nx), kTile>>>(nx, ny, ex, hz);
    step_hz<<<tiles(ny, nx), kTile>>>(nx, ny, ex, ey, hz);
  }
}
