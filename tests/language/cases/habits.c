/* Habits of published benchmarks: labels, work arrays that helpers fill, bits kept in floats. */
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

static char *kinds[] = {"even", "odd", "negative"};

// args: a=random:n out=poison:n
// run: n=37
void labels_values(int n, const int *a, int *out) {
  #pragma omp parallel for
  for (int i = 0; i < n; i++) {
    const char *kind = kinds[a[i] < 0 ? 2 : a[i] % 2];
    out[i] = (int)strlen(kind) + 10 * (strcmp(kind, "odd") == 0);
  }
  if (out[0] == 0) perror("no label");
  printf("%-10s|\n", kinds[a[0] & 1]);
}

// args: x=special:n power=poison:n
// run: n=301
void splits_numbers(int n, double *x, int *power) {
  #pragma omp parallel for
  for (int i = 0; i < n; i++) x[i] = frexp(x[i], &power[i]);
}

static int work[3];

static void fill_work(int seed) {
  for (int m = 0; m < 3; m++) work[m] = seed * m;
}

// args: out=poison:n
// run: n=37
void fills_a_private_array_by_name(int n, int *out) {
  #pragma omp parallel for private(work)
  for (int i = 0; i < n; i++) {
    fill_work(i);
    out[i] = work[1] + work[2];
  }
}

// These bits are signalling NaNs, which a conversion would change.
// args: bits=random(2139095041,2143289343):1
// run:
uint32_t copies_any_bits(const uint32_t *bits) {
  float pair[2];
  uint32_t copy;
  memcpy(pair, bits, sizeof copy);
  memcpy(pair + 1, pair, sizeof copy);
  memcpy(&copy, pair + 1, sizeof copy);
  return copy;
}

// A launch for each row would cost far more than the row.
// args: a=random:4*n
// run: n=1000
// explain: serial depend
void sweeps_short_rows(int n, uint32_t *a) {
  #pragma acc kernels
  for (int i = 1; i < n; i++) {
    for (int j = 0; j < 4; j++) a[4 * i + j] += a[4 * i - 1 - j];
  }
}
