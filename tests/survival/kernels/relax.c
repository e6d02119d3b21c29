/* A time loop, a host access and a reduction. The tests also compile it, for the right answer. */
unsigned relax(int n, int steps, const unsigned *in, unsigned *kept, unsigned *out) {
  for (int t = 0; t < steps; t++) {
    #pragma omp parallel for
    for (int i = 0; i < n; i++) kept[i] = 3 * kept[i] + in[i];
    kept[0] += kept[n - 1];
  }
  unsigned sum = 0;
  #pragma omp parallel for reduction(+:sum)
  for (int i = 0; i < n; i++) {
    out[i] = kept[i] ^ in[i];
    sum += kept[i];
  }
  return sum;
}
