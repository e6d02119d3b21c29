/* Counts the grey levels of an image. */
#include <string.h>

#define BINS 256

void histogram(int n, const unsigned char* pixels, int* counts) {
  memset(counts, 0, BINS * sizeof(int));

#pragma omp parallel for reduction(+ : counts[:BINS])
  for (int i = 0; i < n; i++) {
    counts[pixels[i]]++;
  }
}
