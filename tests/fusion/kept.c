/* Time loops whose results may stay on the device. */

/* The loop needs only float, and the statement after it needs double. */
float smooth(int n, int steps, const float *x) {
  float mean = 0;
  for (int step = 0; step < steps; step++) {
    float most = 0;
    #pragma omp parallel for reduction(max : most)
    for (int i = 0; i < n; i++)
      if (x[i] > most) most = x[i];
    mean = mean * 0.1 + most;
  }
  return mean;
}

int breaks(int n, int steps, int *a) {
  int sum = 0;
  for (int step = 0; step < steps; step++) {
    sum = 0;
    #pragma omp parallel for reduction(+ : sum)
    for (int i = 0; i < n; i++) sum += ++a[i];
    if (step % 100 == 0 && sum < 0) break;
  }
  return 2 * sum;
}

int tests(int n, int steps, int *a) {
  int sum = 0;
  for (int step = 1; step <= steps && (step % 100 != 0 || sum >= 0); step++) {
    sum = 0;
    #pragma omp parallel for reduction(+ : sum)
    for (int i = 0; i < n; i++) sum += ++a[i];
  }
  return sum;
}
