static double total(int n, const double* x) {
  double sum = 0;
#pragma omp parallel for reduction(+ : sum)
  for (int i = 0; i < n; i++)
    sum += x[n - 1 - i];
  return sum;
}
