/* y'Ax for a matrix of m rows and n columns, with and without a directive on the inner sum. */

double declared_row_major(long m, long n, const double* y, const double* A, const double* x) {
  double result = 0;
#pragma omp parallel for reduction(+ : result)
  for (long i = 0; i < m; i++) {
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (long j = 0; j < n; j++) {
      sum += A[i * n + j] * x[j];
    }
    result += y[i] * sum;
  }
  return result;
}

double declared_column_major(long m, long n, const double* y, const double* A, const double* x) {
  double result = 0;
#pragma omp parallel for reduction(+ : result)
  for (long i = 0; i < m; i++) {
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (long j = 0; j < n; j++) {
      sum += A[j * m + i] * x[j];
    }
    result += y[i] * sum;
  }
  return result;
}

double undeclared_row_major(long m, long n, const double* y, const double* A, const double* x) {
  double result = 0;
#pragma omp parallel for reduction(+ : result)
  for (long i = 0; i < m; i++) {
    double sum = 0;
    for (long j = 0; j < n; j++) {
      sum += A[i * n + j] * x[j];
    }
    result += y[i] * sum;
  }
  return result;
}

double undeclared_column_major(long m, long n, const double* y, const double* A, const double* x) {
  double result = 0;
#pragma omp parallel for reduction(+ : result)
  for (long i = 0; i < m; i++) {
    double sum = 0;
    for (long j = 0; j < n; j++) {
      sum += A[j * m + i] * x[j];
    }
    result += y[i] * sum;
  }
  return result;
}
