/* The five STREAM loops. REAL is float or double. */

void copy(long n, const REAL* a, REAL* c) {
#pragma omp parallel for
  for (long i = 0; i < n; i++) {
    c[i] = a[i];
  }
}

void scale(long n, REAL s, const REAL* a, REAL* c) {
#pragma omp parallel for
  for (long i = 0; i < n; i++) {
    c[i] = s * a[i];
  }
}

void add(long n, const REAL* a, const REAL* b, REAL* c) {
#pragma omp parallel for
  for (long i = 0; i < n; i++) {
    c[i] = a[i] + b[i];
  }
}

void triad(long n, REAL s, const REAL* a, const REAL* b, REAL* c) {
#pragma omp parallel for
  for (long i = 0; i < n; i++) {
    c[i] = a[i] + s * b[i];
  }
}

/* Without `simd`, gcc would keep each thread's sum scalar, and be an easy baseline. */
REAL dot(long n, const REAL* a, const REAL* b) {
  REAL sum = 0;
#pragma omp parallel for simd reduction(+ : sum)
  for (long i = 0; i < n; i++) {
    sum += a[i] * b[i];
  }
  return sum;
}
