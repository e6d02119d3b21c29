/* Loops that are safe or not by the value of offset[0], which cautious code reads on the device. */
long gather(int n, const int *offset, const int *keep, const int *a) {
  long sum = 0;
#pragma omp parallel for reduction(+ : sum)
  for (int i = 0; i < n; i++)
    if (keep[i] > 0)
      sum += a[i + offset[0]];
  return sum;
}

void smear(int n, int m, const int *offset, int *a, const int *x, const int *y) {
#pragma omp parallel for collapse(2)
  for (int i = 0; i < n; i++)
    for (int j = 0; j < m - 1; j++)
      a[i * m + j + offset[0]] = a[i * m + j] + x[j] + y[j];
}
