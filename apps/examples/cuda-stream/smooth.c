void smooth(int n, const float *in, float *out) {
  #pragma omp parallel for
  for (int i = 0; i < n; i++)
    out[i] = in[(i + n - 1) % n] + 2 * in[i] + in[(i + 1) % n];
}
