/* The steps that each point takes to escape. */
static int escape_time(double cr, double ci, int limit) {
  double zr = 0.0, zi = 0.0;
  int steps = 0;
  while (steps < limit && zr * zr + zi * zi <= 4.0) {
    double next = zr * zr - zi * zi + cr;
    zi = 2.0 * zr * zi + ci;
    zr = next;
    steps++;
  }
  return steps;
}

void mandelbrot(int width, int height, int limit, double left, double top, double pixel,
                int* image) {
#pragma omp parallel for schedule(dynamic)
  for (int y = 0; y < height; y++) {
    for (int x = 0; x < width; x++) {
      image[y * width + x] = escape_time(left + x * pixel, top + y * pixel, limit);
    }
  }
}
