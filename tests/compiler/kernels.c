/* Loops whose analysis, schedule or reporting the tests beside this file look at. */

void triad(long n, float s, const float *a, const float *b, float *c) {
  #pragma omp parallel for
  for (long i = 0; i < n; i++) c[i] = a[i] + s * b[i];
}

void every_other(int n, float *y) {
  #pragma omp parallel for
  for (int i = 0; i < n; i += 2) y[i] = 1;
}

void where_positive(int n, const float *x, float *y) {
  #pragma omp parallel for
  for (int i = 0; i < n; i++)
    if (x[i] > 0) y[i] = x[i];
}

/* Only the outer loop is marked, and it is the one with unit stride. */
void columns_first(int n, int m, const double *a, double *b) {
  #pragma omp parallel for
  for (int j = 0; j < m; j++)
    for (int i = 0; i < n; i++) b[i*m + j] = 2 * a[i*m + j];
}

void rows_first(int n, int m, const double *a, double *b) {
  #pragma omp parallel for
  for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++) b[i*m + j] = 2 * a[i*m + j];
}

/* The strides decide whether the sum runs along rows or along columns. */
void matvec(int n, int m, long row, long column, const double *a, const double *x, double *y) {
  #pragma omp parallel for
  for (int i = 0; i < n; i++) {
    y[i] = 0;
    for (int j = 0; j < m; j++) y[i] += a[i*row + j*column] * x[j];
  }
}

void guarded_and_clamped(int n, const float *x, float *y) {
  #pragma omp parallel for
  for (int i = 0; i < n; i++) {
    int right = i + 1;
    if (right >= n) right = n - 1;
    y[i] = x[right] + (i > 0 ? x[i - 1] : 0);
  }
}

void lower_triangle(int n, double *a) {
  #pragma omp parallel for
  for (int i = 0; i < n; i++)
    for (int j = 0; j <= i; j++) a[i*n + i - j] = j;
}

void gather(int n, const int *where, const float *x, float *y) {
  #pragma omp parallel for
  for (int i = 0; i < n; i++) y[i] = x[where[i]];
}

void shift(int n, int by, float *x) {
  #pragma omp parallel for
  for (int i = 0; i < n; i++) x[i] = x[i + by];
}

void halve(int n, float *x) {
  #pragma omp parallel for
  for (int i = 0; i < n; i++) x[i] = 0.5 * x[i] + 0.1;
}

void divide(int n, int by, int *x) {
  #pragma omp parallel for
  for (int i = 0; i < n; i++) x[i] /= by;
}

int running_total(int n, int *x) {
  for (int i = 1; i < n; i++) x[i] += x[i - 1];
  return x[n - 1];
}

int add_steps(int n, long steps, int *x) {
  for (long t = 0; t < steps; t++) {
    #pragma omp parallel for
    for (int i = 0; i < n; i++) x[i] += 1;
  }
  return x[0];
}

void pick_channel(int n, int channels, const unsigned char *in, unsigned char *out) {
  #pragma omp parallel for
  for (int i = 0; i < n; i++) out[i] = in[i * channels];
}

void clear(const int *n, int *x) {
  #pragma omp parallel for
  for (int i = 0; i < *n; i++) x[i] = 0;
}
