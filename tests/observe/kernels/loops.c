void scale(int n, int steps, float *a) {
  for (int t = 0; t < steps; t++) {
    #pragma omp parallel for
    for (int i = 0; i < n; i++)
      a[i] = 0.5f * a[i] + 1.0f;
  }
}

void iterate(int n, double *a) {
  #pragma omp parallel for
  for (int i = 0; i < n; i++) {
    double x = a[i];
    for (int k = 0; k < 2000; k++)
      x = 0.5 * x + 1.0;
    a[i] = x;
  }
}
