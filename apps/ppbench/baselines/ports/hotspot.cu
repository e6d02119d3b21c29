#include "port.cuh"

constexpr float kAmbient = 80.0f;

__global__ void advance(int rows, int cols, float step, float3 conduct, In<float> power,
                        In<float> temp, Out<float> result) {
  const int c = global_x(), r = global_y(), at = r * cols + c;
  if (r < rows && c < cols) {
    const float here = temp[at];
    const float north = temp[r > 0 ? at - cols : at], south = temp[r < rows - 1 ? at + cols : at];
    const float west = temp[c > 0 ? at - 1 : at], east = temp[c < cols - 1 ? at + 1 : at];
    result[at] = here + step * (power[at] + (north + south - 2.0f * here) * conduct.y +
                                (west + east - 2.0f * here) * conduct.x +
                                (kAmbient - here) * conduct.z);
  }
}

extern "C" void hotspot(int steps, int rows, int cols, float step, float rx, float ry, float rz,
                        const float* power, float* temp, float* spare) {
  const float3 conduct = {1.0f / rx, 1.0f / ry, 1.0f / rz};
  for (int t = 0; t < steps; t++) {
    advance<<<tiles(cols, rows), kTile>>>(rows, cols, step, conduct, power, temp, spare);
    std::swap(temp, spare);
  }
}
