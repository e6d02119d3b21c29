/* y = A x, for a matrix in compressed sparse rows. */
void spmv(int rows, const int* row_start, const int* column, const double* value, const double* x,
          double* y) {
#pragma omp parallel for
  for (int i = 0; i < rows; i++) {
    double sum = 0.0;
    for (int k = row_start[i]; k < row_start[i + 1]; k++) {
      sum += value[k] * x[column[k]];
    }
    y[i] = sum;
  }
}
