void add(int n, int amount, int *x) {
  #pragma omp parallel for
  for (int i = 0; i < n; i++) x[i] += amount;
}
