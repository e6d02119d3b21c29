#include "smooth.h"

static int scale = 7;
int passes;
const int taps[] = {4, 2, 1};

static int twice(int x) { return x + x + 1; }

void smooth(int n, const int *x, int *y, struct window w) {
  #pragma omp parallel for
  for (int i = w.reach; i < n - w.reach; i++) {
    y[i] = w.bias;
    for (int k = -w.reach; k <= w.reach; k++) y[i] += taps[k < 0 ? -k : k] * twice(x[i + k]) * scale;
  }
  passes++;
}
