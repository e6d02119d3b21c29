#include <stdio.h>

int size;
const double* input;
double residual, u[2];

void solve(void) {
  for (int i = 0; i < size; i++) u[i] = 2 * input[i];
  residual = 0.5;
  puts("solved");
}

void multiply(int rows, int columns, const double* a, const double* x, double* y) {
  for (int i = 0; i < rows; i++)
    for (int j = 0; j < columns; j++) y[i] += a[j * rows + i] * x[j];
}
