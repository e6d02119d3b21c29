void smooth(int n, int steps, float *x) {
  for (int t = 0; t < steps; t++) {
#pragma omp parallel for
    for (int i = 0; i < n; i++)
      x[i] = 0.5f * x[i] + 1;
  }
}

/* Each shape comes `repeats` times, and then not before all the others. */
void shrink(int n, int shapes, int repeats, float *x) {
  for (int length = n; length > n - shapes; length--) {
    for (int t = 0; t < repeats; t++) {
#pragma omp parallel for
      for (int i = 0; i < length; i++)
        x[i] += 1;
    }
  }
}
