/* Lloyd's algorithm, starting from the first points. */
#include <float.h>

#define FEATURES 16
#define CLUSTERS 20

static float distance2(const float* a, const float* b) {
  float sum = 0.0f;
  int f;
  for (f = 0; f < FEATURES; f++)
    sum += (a[f] - b[f]) * (a[f] - b[f]);
  return sum;
}

static int nearest(const float* point, const float* centres) {
  float least = FLT_MAX;
  int c, best = 0;
  for (c = 0; c < CLUSTERS; c++) {
    float d = distance2(point, &centres[c * FEATURES]);
    if (d < least) {
      least = d;
      best = c;
    }
  }
  return best;
}

void kmeans(int n, int rounds, const float* points, float* centres, int* membership) {
  int round, i, c, f;

  for (i = 0; i < CLUSTERS * FEATURES; i++)
    centres[i] = points[i];

  for (round = 0; round < rounds; round++) {
    float sums[CLUSTERS * FEATURES] = {0};
    int counts[CLUSTERS] = {0};

#pragma omp parallel for private(c, f) reduction(+ : sums[:CLUSTERS * FEATURES], counts[:CLUSTERS])
    for (i = 0; i < n; i++) {
      c = nearest(&points[i * FEATURES], centres);
      membership[i] = c;
      counts[c]++;
      for (f = 0; f < FEATURES; f++)
        sums[c * FEATURES + f] += points[i * FEATURES + f];
    }

    for (c = 0; c < CLUSTERS; c++)
      for (f = 0; f < FEATURES; f++)
        if (counts[c] > 0)
          centres[c * FEATURES + f] = sums[c * FEATURES + f] / counts[c];
  }
}
