/* A box blur of a picture with any number of channels. Pixels past an edge repeat the edge.
 *
 *   pprun blur.c blur height=480 width=640 channels=3 radius=2 in=photo.jpg out=zeros:480x640x3 \
 *     --out out=blurred.png
 */
static int clamp(int value, int low, int high) {
  return value < low ? low : (value > high ? high : value);
}

void blur(int height, int width, int channels, int radius, const unsigned char* in,
          unsigned char* out) {
  const int count = (2 * radius + 1) * (2 * radius + 1);
#pragma omp parallel for collapse(2)
  for (int y = 0; y < height; y++) {
    for (int x = 0; x < width; x++) {
      for (int c = 0; c < channels; c++) {
        int sum = 0;
        for (int dy = -radius; dy <= radius; dy++) {
          for (int dx = -radius; dx <= radius; dx++) {
            const int row = clamp(y + dy, 0, height - 1);
            const int column = clamp(x + dx, 0, width - 1);
            sum += in[(row * width + column) * channels + c];
          }
        }
        out[(y * width + x) * channels + c] = (unsigned char)((sum + count / 2) / count);
      }
    }
  }
}
