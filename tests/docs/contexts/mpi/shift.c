void run(int steps, float* u) {
  float old[4];
  for (int t = 0; t < steps; t++) {
#pragma omp parallel for
    for (int i = 0; i < 4; i++) old[i] = u[i];
#pragma omp parallel for
    for (int i = 0; i < 4; i++) u[i] = old[(i + 1) % 4];
  }
}
