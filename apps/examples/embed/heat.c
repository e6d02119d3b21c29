/* Plain C, which gcc also compiles. The application calls it through the generated heat.pp.h. */

/* The result is in u after an even number of steps. */
void heat(int n, int steps, double* u, double* v) {
  for (int t = 0; t < steps; t++) {
#pragma omp parallel for collapse(2)
    for (int i = 1; i < n - 1; i++) {
      for (int j = 1; j < n - 1; j++) {
        v[i * n + j] =
            0.25 * (u[(i - 1) * n + j] + u[(i + 1) * n + j] + u[i * n + j - 1] + u[i * n + j + 1]);
      }
    }
    double* w = u;
    u = v;
    v = w;
  }
}

double total(long count, const double* u) {
  double sum = 0;
#pragma omp parallel for reduction(+ : sum)
  for (long i = 0; i < count; i++) {
    sum += u[i];
  }
  return sum;
}
