/* The cheapest way down a grid to each cell of its last row, in the manner of Rodinia. */
#define MIN(a, b) ((a) <= (b) ? (a) : (b))

void pathfinder(int rows, int cols, const int* wall, int* src, int* dst) {
  int t, n, least, *swap;

#pragma omp parallel for
  for (n = 0; n < cols; n++)
    dst[n] = wall[n];

  for (t = 1; t < rows; t++) {
    swap = src;
    src = dst;
    dst = swap;
#pragma omp parallel for private(least)
    for (n = 0; n < cols; n++) {
      least = src[n];
      if (n > 0)
        least = MIN(least, src[n - 1]);
      if (n < cols - 1)
        least = MIN(least, src[n + 1]);
      dst[n] = wall[t * cols + n] + least;
    }
  }
}
