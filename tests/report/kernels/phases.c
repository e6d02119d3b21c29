#include "total.h"

double phases(int n, int steps, double* x, double* y) {
  for (int t = 0; t < steps; t++) {
#pragma omp parallel for
    for (int i = 1; i < n - 1; i++) {
      y[i] = 0.5 * (x[i - 1] + x[i + 1]); /* } is no end */
    }
    double* other = x;
    x = y;
    y = other;
  }
  return total(n, x);
}

int no_loops(int n) {
  return n + 1;
}
