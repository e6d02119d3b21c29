/* Habits of published benchmarks: labels, work arrays that helpers fill, bits kept in floats. */
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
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

static void check_radix(int radix) {
  if (radix < 2) {
    printf("bad radix %d\n", radix);
    exit(1);
  }
}

// args: n=37 a=random(0,99):n
// run: radix=3
// run: radix=1
// refuse: called exit
void complains_before_it_exits(int n, int radix, int *a) {
  #pragma omp parallel for
  for (int i = 0; i < n; i++) {
    check_radix(radix + a[i] / 100);
    a[i] %= radix;
  }
}

static int queue[40];

static void add_one(int n, int *to, const int *from) {
  #pragma omp parallel for
  for (int i = 0; i < n; i++) to[i] = from[i] + 1;
}

// globals: queue
// run: n=37 queue=random(0,99)
// explain: serial overlap
int overlaps_in_its_own_arrays(int n) {
  int copy[40];
  add_one(n, queue + 1, queue);
  add_one(n + 1, copy, queue);
  add_one(n, copy, copy + 1);
  add_one(n, copy, copy);
  return copy[0] + copy[n - 1];
}

int column, held, odd;

// A later call may read what is private here.
// globals: column held odd
// args: a=random(0,99):n*n held=-1 odd=-1 column=-1
// run: n=0
// run: n=37
void leaves_private_globals_as_serial_c_does(int n, int *a) {
  #pragma omp parallel for private(column, held, odd)
  for (int i = 0; i < n; i++) {
    for (column = 0; column < n; column++) {
      held = a[i * n + column];
      if (held % 2) odd = held / 2;
      a[i * n + column] = held % 2 ? odd : held + 1;
    }
  }
}

int row_sum;

// globals: column row_sum
// args: a=random(0,99):n*n sums=poison:n
// run: n=0
// run: n=37
void sums_rows_in_a_global(int n, const int *a, int *sums) {
  #pragma omp parallel for private(column, row_sum)
  for (int i = 0; i < n; i++) {
    row_sum = i;
    #pragma omp simd reduction(+:row_sum)
    for (column = 0; column < n; column++) row_sum += a[i * n + column];
    sums[i] = row_sum;
  }
}

int *row;

// refuse: file-scope outlives
void points_a_global_at_each_row(int n, int *a) {
  #pragma omp parallel for private(row)
  for (int i = 0; i < n; i++) {  // refused
    row = a + 2 * i;
    row[1] = row[0];
  }
}

// args: a=random(0,99):4*n
// run: n=37
void waits_for_its_target(int n, int *a) {
  #pragma omp target teams distribute nowait
  for (int i = 0; i < n; i++) {
    #pragma omp unroll partial(2)
    for (int j = 0; j < 4; j++) a[4 * i + j] += j;
  }
  #pragma omp taskwait
}
