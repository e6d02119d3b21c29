int sound(int x) { return x + 1; }

void broken(int n, int* values) {
#pragma omp parallel for
  for (int i = 0; i < n; i++) {
    values[i] = undeclared;
  }
}
