#include "port.cuh"

__global__ void escape(int width, int height, int limit, double left, double top, double pixel,
                       Out<int> image) {
  const int x = global_x(), y = global_y();
  if (x < width && y < height) {
    const double cr = left + x * pixel, ci = top + y * pixel;
    double zr = 0, zi = 0;
    int steps = 0;
    while (steps < limit && zr * zr + zi * zi <= 4.0) {
      const double next = zr * zr - zi * zi + cr;
      zi = 2.0 * zr * zi + ci;
      zr = next;
      steps++;
    }
    image[y * width + x] = steps;
  }
}

extern "C" void mandelbrot(int width, int height, int limit, double left, double top, double pixel,
                           int* image) {
  escape<<<tiles(width, height), kTile>>>(width, height, limit, left, top, pixel, image);
}
