/* Conjugate gradients on a matrix in compressed sparse rows, in the manner of HPCCG. */
#include <math.h>

static void multiply(int n, const int* row_start, const int* column, const double* value,
                     const double* x, double* y) {
  int i, k;
#pragma omp parallel for private(k)
  for (i = 0; i < n; i++) {
    double sum = 0.0;
    for (k = row_start[i]; k < row_start[i + 1]; k++)
      sum += value[k] * x[column[k]];
    y[i] = sum;
  }
}

static void dot(int n, const double* x, const double* y, double* result) {
  double sum = 0.0;
  int i;
#pragma omp parallel for reduction(+ : sum)
  for (i = 0; i < n; i++)
    sum += x[i] * y[i];
  *result = sum;
}

/* w = x + beta y */
static void add_scaled(int n, const double* x, double beta, const double* y, double* w) {
  int i;
#pragma omp parallel for
  for (i = 0; i < n; i++)
    w[i] = x[i] + beta * y[i];
}

void cg(int n, int max_iterations, double tolerance, const int* row_start, const int* column,
        const double* value, const double* b, double* x, double* r, double* p, double* Ap) {
  double rr, old_rr, pAp, alpha;
  int i, iteration;

#pragma omp parallel for
  for (i = 0; i < n; i++) {
    x[i] = 0.0;
    r[i] = p[i] = b[i];
  }
  dot(n, r, r, &rr);

  for (iteration = 0; iteration < max_iterations && sqrt(rr) > tolerance; iteration++) {
    multiply(n, row_start, column, value, p, Ap);
    dot(n, p, Ap, &pAp);
    alpha = rr / pAp;
    add_scaled(n, x, alpha, p, x);
    add_scaled(n, r, -alpha, Ap, r);
    old_rr = rr;
    dot(n, r, r, &rr);
    add_scaled(n, r, rr / old_rr, p, p);
  }
}
