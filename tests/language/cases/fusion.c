/* Neighbouring loops that fuse, neighbours that must not, and scalars that stay on a device.
 * tests/fusion counts the launches and waits of these same functions. */
#include <math.h>
#include <stddef.h>
#include <stdint.h>

// args: x=whole(-9,9):n y=whole(-9,9):n t=poison:n u=poison:n
// run: n=2501
// explain: fused:
// run: n=0
// run: n=1
// run: n=2501 u=@t
// run: n=2501 t=whole(-9,9):n+1 u=@t+1
// explain: overlap
// run large resident: n=300007
double chain(int n, const double *x, double *y, double *t, double *u) {
  double sum = 1;
  #pragma omp parallel for
  for (int i = 0; i < n; i++) t[i] = 2 * x[i] + y[i];
  #pragma omp parallel for
  for (size_t i = 1; i <= (size_t)n; i++) u[i - 1] = t[i - 1] - x[i - 1];
  const double half = 0.5 * n;
  #pragma omp parallel for
  for (int i = 0; i != n; ++i) y[i] += u[i] + half;
  #pragma omp parallel for reduction(+ : sum)
  for (int i = 0; i < n; i++) sum += y[i] * t[i];
  return sum;
}

/* What passes in a register has been through the stored type. */
// run exact: n=1003 x=random(0,250):n f=poison:n b=poison:n y=poison:n
// explain: fused:
void narrow(int n, const double *x, float *f, uint8_t *b, double *y) {
  int i;
  #pragma omp parallel
  {
    #pragma omp for
    for (i = 0; i < n; i++) f[i] = x[i] / 3;
    #pragma omp for
    for (i = 0; i < n; i++) {
      if (f[i] > 40) b[i] = (int)(f[i] * 7);
      else b[i] = 3;
    }
    #pragma omp for
    for (i = 0; i < n; i++) y[i] = f[i] * x[i] + b[i];
  }
}

static void scale(int n, int m, int by, const int *from, int *to) {
  #pragma omp parallel for
  for (int i = 0; i < n; i++) {
    const int *row = from + i * m;
    for (int j = 0; j < m; j++) to[i * m + j] = by * row[j];
  }
}

/* Two loops add to one variable, and one of them comes first. */
// args: a=random(-9,9):n*m b=poison:n*m
// run: n=37 m=41
// explain: fused:
// run: n=5 m=0
long nests(int n, int m, int *a, int *b) {
  long sum = 0;
  int most = -99;
  #pragma omp parallel for collapse(2) reduction(+ : sum)
  for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++) sum += a[i * m + j];
  scale(n, m, 3, a, b);
  scale(n, m, -2, b, a);
  #pragma omp parallel for reduction(+ : sum) reduction(max : most)
  for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++) {
      sum += a[i * m + j];
      if (b[i * m + j] > most) most = b[i * m + j];
    }
  return sum * 100 + most;
}

/* Each directive is right about its own loop, and says nothing of the two together. */
// args: n=1003 m=n a=random(-9,9):n+k b=random(-9,9):n+k c=poison:n
// run: k=0
// run: k=1
// explain: not fused different iterations
// run: k=0 m=n-1
// explain: trip counts differ
void offset(int n, int m, int k, int *a, int *b, int *c) {
  #pragma omp parallel for
  for (int i = 0; i < n; i++) a[i] += 1;
  #pragma omp parallel for
  for (int i = 0; i < n; i++) b[i] = 2 * a[i];
  #pragma omp parallel for
  for (int i = 0; i < m; i++) c[i] = b[i + k];
  #pragma omp parallel for
  for (int i = 0; i < m; i++) c[i] *= c[i];
}

// run: n=1003 index=permutation:n a=random(-9,9):n b=poison:n
// explain: not fused
void indirect(int n, const int *index, int *a, int *b) {
  #pragma omp parallel for
  for (int i = 0; i < n; i++) a[index[i]] += i;
  #pragma omp parallel for
  for (int i = 0; i < n; i++) b[i] = a[i];
}

/* A NaN sends the first loop round again, serially, so it may share only what nothing stores. */
// args: n=1003 y=poison:n
// run exact: x=random:n
// explain: fused:
// run exact: x=special:n
// run exact: x=special:n y=@x
float rerun(int n, const float *x, float *y) {
  float most = 0;
  #pragma omp parallel for reduction(max : most)
  for (int i = 0; i < n; i++) most = most > x[i] ? most : x[i];
  #pragma omp parallel for
  for (int i = 0; i < n; i++) y[i] = -x[i];
  return most;
}

/* The first loop changes the second one's bound. */
// run: n=40 sizes=all(40):n y=poison:n
void bound(int n, int *sizes, int *y) {
  #pragma omp parallel for
  for (int i = 0; i < n; i++) sizes[i] = 7;
  #pragma omp parallel for
  for (int i = 0; i < sizes[0]; i++) y[i] = i;
}

// args: x=whole(1,9):n
// run exact: n=2501
// explain: final value 'sum'
// run exact: n=0
void normalise(int n, float *x) {
  float sum = 0;
  #pragma omp parallel for reduction(+ : sum)
  for (int i = 0; i < n; i++) sum += x[i];
  const float root = sum > 0 ? sqrtf(sum) : 1;
  #pragma omp parallel for
  for (int i = 0; i < n; i++) x[i] = x[i] / root + sum;
}

static double dot(int n, const double *a, const double *b) {
  double sum = 0;
  #pragma omp parallel for reduction(+ : sum)
  for (int i = 0; i < n; i++) sum += a[i] * b[i];
  return sum;
}

static void axpy(int n, double a, const double *x, const double *y, double *z) {
  #pragma omp parallel for
  for (int i = 0; i < n; i++) z[i] = a * x[i] + y[i];
}

/* Conjugate gradients, with a test of convergence on every `period`th step. */
// args tol=1e-9: n=301 x=all(0):n r=random:n p=all(0):n q=poison:n
// run: steps=12 period=5
double solve(int n, int steps, int period, double *x, double *r, double *p, double *q) {
  double rr = dot(n, r, r);
  double beta = 0;
  for (int step = 1; step <= steps; step++) {
    axpy(n, beta, p, r, p);
    const double old = rr;
    #pragma omp parallel for
    for (int i = 0; i < n; i++)
      q[i] = 2.01 * p[i] - (i > 0 ? p[i - 1] : 0) - (i < n - 1 ? p[i + 1] : 0);
    const double alpha = rr / dot(n, p, q);
    axpy(n, alpha, p, x, x);
    axpy(n, -alpha, q, r, r);
    rr = dot(n, r, r);
    beta = rr / old;
    if (step % period == 0 && rr < 1e-20) break;
  }
  return rr;
}

/* Results that add up over the trips, then serve as a value, as a bound and in a serial loop. */
// args: n=301 steps=9 u=random(0,99):n+1 v=all(0):n+1
// run:
// run: v=@u
int relax(int n, int steps, int *u, int *v) {
  int most = 0, total = 0, last = -1;
  for (int step = 0; step < steps; step++) {
    most = 0;
    #pragma omp parallel for reduction(max : most) reduction(+ : total) lastprivate(last)
    for (int i = 0; i < n; i++) {
      last = v[i] = (u[i] + u[i + 1]) / 2;
      if (v[i] > most) most = v[i];
      total += v[i] & 1;
    }
    int *w = u;
    u = v;
    v = w;
  }
  #pragma omp parallel for
  for (int i = 0; i < n; i++) v[i] = total;
  #pragma omp parallel for
  for (int i = 0; i < most; i++) u[i] = last;
  for (int i = 1; i < n; i++) u[i] += u[i - 1] % 3 + total;
  return most;
}
