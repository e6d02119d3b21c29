/* The source of every file in samples/. It never changes, since they cannot be made again. */
#include <stdint.h>

void scale_add(long n, int a, const int *x, int *y) {
#pragma omp parallel for
  for (long i = 0; i < n; i++)
    y[i] += a * x[i];
}

int64_t weigh_rows(int rows, int columns, const int *matrix, const int *weights) {
  int64_t total = 0;
#pragma omp parallel for reduction(+ : total)
  for (int i = 0; i < rows; i++) {
    int64_t sum = 0;
    for (int j = 0; j < columns; j++)
      sum += matrix[i * columns + j];
    total += sum * weights[i];
  }
  return total;
}

void count_then_accumulate(long n, const int *keys, int *bins) {
#pragma omp parallel for
  for (long i = 0; i < n; i++) {
#pragma omp atomic
    bins[keys[i] & 63]++;
  }
  for (int i = 1; i < 64; i++)
    bins[i] += bins[i - 1];
}
