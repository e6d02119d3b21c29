/* A plate, cooled by a row of pipes. Each step spreads heat over the large plate, then iterates on
 * the few pipes until they have settled. Their mean temperature cools the plate in the next. */
#include <math.h>

static void spread(long n, double coolant, const double* u, double* v) {
#pragma omp parallel for collapse(2)
  for (long i = 1; i < n - 1; i++) {
    for (long j = 1; j < n - 1; j++) {
      const long at = i * n + j;
      v[at] = 0.2 * (u[at - n] + u[at + n] + u[at - 1] + u[at + 1]) + 0.19 * u[at] + 0.01 * coolant;
    }
  }
}

/* `u` and `v` are n x n. `load` has an element for each pipe, `pipe` and `next` two more. */
double cool(long n, int steps, int pipes, const double* initial, double* u, double* v, double* load,
            double* pipe, double* next) {
#pragma omp parallel for
  for (long i = 0; i < n * n; i++) {
    u[i] = v[i] = initial[i];
  }
  double coolant = 0;
  for (int t = 0; t < steps; t++) {
    spread(n, coolant, u, v);
    spread(n, coolant, v, u);

    const long spacing = n * n / pipes;
#pragma omp parallel for
    for (int p = 0; p < pipes; p++) {
      load[p] = u[p * spacing + spacing / 2];
    }
#pragma omp parallel for
    for (int p = 0; p < pipes + 2; p++) {
      pipe[p] = next[p] = 0;
    }
    double change;
    do {
      change = 0;
#pragma omp parallel for reduction(max : change)
      for (int p = 1; p <= pipes; p++) {
        next[p] = 0.4 * (pipe[p - 1] + pipe[p + 1]) + 0.2 * load[p - 1];
        change = fmax(change, fabs(next[p] - pipe[p]));
      }
      double* swap = pipe;
      pipe = next;
      next = swap;
    } while (change > 1e-9);

    double sum = 0;
#pragma omp parallel for reduction(+ : sum)
    for (int p = 1; p <= pipes; p++) {
      sum += pipe[p];
    }
    coolant = sum / pipes;
  }
  return coolant;
}
