/* Functions that launch many loops. baselines/sequences.cu and stream.cu have the same by hand. */

void heat(int n, int steps, double* u, double* v) {
  for (int t = 0; t < steps; t++) {
#pragma omp parallel for collapse(2)
    for (int i = 1; i < n - 1; i++) {
      for (int j = 1; j < n - 1; j++) {
        const int at = i * n + j;
        v[at] = 0.25 * (u[at - n] + u[at + n] + u[at - 1] + u[at + 1]);
      }
    }
    double* swap = u;
    u = v;
    v = swap;
  }
}

/* The same, with a source that fades. */
void driven_heat(int n, int steps, double* u, double* v) {
  for (int t = 0; t < steps; t++) {
    const double source = 1.0 / (t + 1);
#pragma omp parallel for collapse(2)
    for (int i = 1; i < n - 1; i++) {
      for (int j = 1; j < n - 1; j++) {
        const int at = i * n + j;
        v[at] = 0.25 * (u[at - n] + u[at + n] + u[at - 1] + u[at + 1]) + source;
      }
    }
    double* swap = u;
    u = v;
    v = swap;
  }
}

/* The caller sees every intermediate array, so each must still be stored. */
double chain(long n, double s, const double* a, const double* b, double* scaled, double* added,
             double* c) {
#pragma omp parallel for
  for (long i = 0; i < n; i++) {
    scaled[i] = s * a[i];
  }
#pragma omp parallel for
  for (long i = 0; i < n; i++) {
    added[i] = scaled[i] + b[i];
  }
#pragma omp parallel for
  for (long i = 0; i < n; i++) {
    c[i] = a[i] + s * added[i];
  }
  double sum = 0;
#pragma omp parallel for reduction(+ : sum)
  for (long i = 0; i < n; i++) {
    sum += c[i] * a[i];
  }
  return sum;
}

static double dot(int count, const double* a, const double* b) {
  double sum = 0;
#pragma omp parallel for reduction(+ : sum)
  for (int i = 0; i < count; i++) {
    sum += a[i] * b[i];
  }
  return sum;
}

/* Conjugate gradients on an n x n grid, from x = 0 and r = p = the right-hand side. The edges of
 * all four arrays are zero. */
void solve(int n, int steps, double* x, double* r, double* p, double* q) {
  double rr = dot(n * n, r, r);
  for (int t = 0; t < steps && rr > 1e-20; t++) {
#pragma omp parallel for collapse(2)
    for (int i = 1; i < n - 1; i++) {
      for (int j = 1; j < n - 1; j++) {
        const int at = i * n + j;
        q[at] = 4.01 * p[at] - p[at - n] - p[at + n] - p[at - 1] - p[at + 1];
      }
    }
    const double alpha = rr / dot(n * n, p, q);
#pragma omp parallel for
    for (int i = 0; i < n * n; i++) {
      x[i] += alpha * p[i];
      r[i] -= alpha * q[i];
    }
    const double previous = rr;
    rr = dot(n * n, r, r);
    const double beta = rr / previous;
#pragma omp parallel for
    for (int i = 0; i < n * n; i++) {
      p[i] = r[i] + beta * p[i];
    }
  }
}

static void blend(long n, const double* from, double* to) {
#pragma omp parallel for
  for (long i = 0; i < n; i++) {
    to[i] = 0.5 * (to[i] + from[i]);
  }
}

/* Needs all six arrays in each step, but only two in each loop. */
void circulate(long n, int steps, double* a, double* b, double* c, double* d, double* e,
               double* f) {
  for (int t = 0; t < steps; t++) {
    blend(n, a, b);
    blend(n, b, c);
    blend(n, c, d);
    blend(n, d, e);
    blend(n, e, f);
    blend(n, f, a);
  }
}
