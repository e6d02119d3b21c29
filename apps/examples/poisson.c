/* Solves Poisson's equation on an n x n grid by conjugate gradients, and gives the residual.
 * Its loops range from compute-bound to tiny, which makes it a good subject for a report:
 *
 *   pprun poisson.c poisson n=2048 steps=50 x=zeros:2048x2048 r=zeros:2048x2048 \
 *     p=zeros:2048x2048 q=zeros:2048x2048 charges=zeros:64x2 --repeat 3 --report poisson.html
 */
#include <math.h>

#define CHARGES 64

/* x, p and q start at zero. */
double poisson(int n, int steps, double* x, double* r, double* p, double* q, double* charges) {
#pragma omp parallel for
  for (int k = 0; k < CHARGES; k++) {
    charges[2 * k] = n * (0.5 + 0.4 * k / CHARGES * cos(2.4 * k));
    charges[2 * k + 1] = n * (0.5 + 0.4 * k / CHARGES * sin(2.4 * k));
  }

  double rr = 0;
#pragma omp parallel for collapse(2) reduction(+ : rr)
  for (int i = 1; i < n - 1; i++) {
    for (int j = 1; j < n - 1; j++) {
      double density = 0;
      for (int k = 0; k < CHARGES; k++) {
        const double di = i - charges[2 * k];
        const double dj = j - charges[2 * k + 1];
        density += 1 / (1 + di * di + dj * dj);
      }
      r[i * n + j] = p[i * n + j] = density;
      rr += density * density;
    }
  }

  for (int step = 0; step < steps; step++) {
    double pq = 0;
#pragma omp parallel for collapse(2) reduction(+ : pq)
    for (int i = 1; i < n - 1; i++) {
      for (int j = 1; j < n - 1; j++) {
        const int at = i * n + j;
        q[at] = 4 * p[at] - p[at - n] - p[at + n] - p[at - 1] - p[at + 1];
        pq += p[at] * q[at];
      }
    }

    const double alpha = rr / pq;
    double next = 0;
#pragma omp parallel for reduction(+ : next)
    for (int i = 0; i < n * n; i++) {
      x[i] += alpha * p[i];
      r[i] -= alpha * q[i];
      next += r[i] * r[i];
    }

    const double beta = next / rr;
    rr = next;
#pragma omp parallel for
    for (int i = 0; i < n * n; i++) {
      p[i] = r[i] + beta * p[i];
    }
  }
  return sqrt(rr);
}
