#include <stdlib.h>

double total;

double rod(int n, int steps, float *u) {
  float *spare = calloc(n, sizeof(float)), *from = u, *to = spare;
  float rate[2] = {0.25f, 0.125f};
  double time = 0;
  for (int t = 0; t < steps; t++) {
#pragma omp parallel for
    for (int i = 1; i < n - 1; i++) to[i] = from[i] + rate[t % 2] * (from[i - 1] - from[i + 1]);
    float *swap = from;
    from = to;
    to = swap;
    total += from[n / 2];
    time += 0.5;
  }
  for (int i = 0; i < n; i++) u[i] = from[i];
  free(spare);
  return time;
}
