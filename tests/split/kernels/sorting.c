/* Algorithms between loops that are shared out. */
#include <perfport/primitives.h>

long shuffle(int n, int steps, int *keys, int *sums) {
  long seen = 0;
  for (int step = 0; step < steps; step++) {
#pragma omp parallel for
    for (int i = 0; i < n; i++) keys[i] = (keys[i] % 1000 * 7 + i) % 1009;
    if (step % 4 == 1) {
      pp_array_sort(n, keys);
      seen += pp_array_arg_max(n, keys);
    }
  }
  int sum = 0;
#pragma omp parallel for reduction(inscan, + : sum)
  for (int i = 0; i < n; i++) {
    sum += keys[i] % 5;
#pragma omp scan inclusive(sum)
    sums[i] = sum;
  }
  return seen + sum;
}
