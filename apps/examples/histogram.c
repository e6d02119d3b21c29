/* Counts how often each byte value occurs, adding to `bins`.
 *
 *   pprun histogram.c histogram n=1e6 data=random:1e6 bins=zeros:256 --out bins=bins.npy
 */
void histogram(long n, const unsigned char* data, int* bins) {
#pragma omp parallel for
  for (long i = 0; i < n; i++) {
#pragma omp atomic
    bins[data[i]]++;
  }
}
