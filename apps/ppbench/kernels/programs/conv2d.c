/* Filters the interior of an image with a 5 x 5 mask. */
#define RADIUS 2
#define WIDTH (2 * RADIUS + 1)

void conv2d(int height, int width, const float* in, const float* mask, float* out) {
  int x, y, i, j;

#pragma omp parallel for private(x, i, j)
  for (y = RADIUS; y < height - RADIUS; y++) {
    for (x = RADIUS; x < width - RADIUS; x++) {
      float sum = 0.0f;
      for (i = -RADIUS; i <= RADIUS; i++)
        for (j = -RADIUS; j <= RADIUS; j++)
          sum += mask[(i + RADIUS) * WIDTH + j + RADIUS] * in[(y + i) * width + x + j];
      out[y * width + x] = sum;
    }
  }
}
