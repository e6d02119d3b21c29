/* What the suite `python` runs, besides the triad, n-body and the examples. */

void row_sums(long rows, long columns, const float* a, float* sums) {
#pragma omp parallel for
  for (long i = 0; i < rows; i++) {
    float sum = 0;
#pragma omp simd reduction(+ : sum)
    for (long j = 0; j < columns; j++) {
      sum += a[i * columns + j];
    }
    sums[i] = sum;
  }
}

/* A 5 x 5 Gaussian, which leaves the border as it is. */
void gaussian(int n, const float* in, float* out) {
  static const float weights[5] = {0.0625f, 0.25f, 0.375f, 0.25f, 0.0625f};
#pragma omp parallel for collapse(2)
  for (int y = 2; y < n - 2; y++) {
    for (int x = 2; x < n - 2; x++) {
      float sum = 0;
      for (int dy = -2; dy <= 2; dy++) {
        for (int dx = -2; dx <= 2; dx++) {
          sum += weights[dy + 2] * weights[dx + 2] * in[(y + dy) * n + x + dx];
        }
      }
      out[y * n + x] = sum;
    }
  }
}
