/* Prepares a sample of the algorithms suite on its device, outside the timed span. */

void restore(long n, const unsigned *original, unsigned *array) {
  #pragma omp parallel for
  for (long i = 0; i < n; i++)
    array[i] = original[i];
}

void poison(long n, unsigned *array) {
  #pragma omp parallel for
  for (long i = 0; i < n; i++)
    array[i] = ~0u;
}
