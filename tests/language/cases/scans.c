/* OpenMP's scan directive. */
#include <assert.h>
#include <math.h>
#include <stdbool.h>

#define MAX(a, b) ((a) > (b) ? (a) : (b))

// args compiles costly: a=random(-99,99):n b=poison:n s=0
// run: n=0 s=5
// run: n=1
// run skewed: n=1001 s=-7
// explain: pp_array_inclusive_scan
// run: n=300 b=@a
// run: n=12 a=random(-9,9):n+1 b=@a+1
// explain: serial overlap
int running_total(int n, int s, const int *a, int *b) {
#pragma omp parallel for reduction(inscan, + : s)
  for (int i = 0; i < n; i++) {
    s += a[i];
#pragma omp scan inclusive(s)
    b[i] = s;
  }
  return s;
}

// args compiles costly: counts=random(0,9):n starts=poison:n+1
// run: n=0
// run: n=500
// explain: pp_array_exclusive_scan
// run: n=20 counts=random(0,9):n+1 starts=@counts
// explain: serial overlap
void offsets_of_rows(int n, const int *counts, int *starts) {
  int next = 3;
#pragma omp simd reduction(inscan, + : next)
  for (int i = 0; i < n; i++) {
    starts[i] = next;
#pragma omp scan exclusive(next)
    next += counts[i];
  }
  starts[n] = next;
}

// args compiles: x=random:n kept=poison:n
// run: n=0
// run: n=2500
// explain: pp_array_exclusive_scan trusted
// run: n=70 kept=@x
// explain: serial overlap
int compaction(int n, const float *x, float *kept) {
  int count = 0;
#pragma omp parallel for simd reduction(inscan, + : count)
  for (int i = 0; i < n; i++) {
    const bool keeps = x[i] > 0.25f;
    if (keeps) kept[count] = x[i];
#pragma omp scan exclusive(count)
    if (keeps) count++;
  }
  return count;
}

static bool is_round(int x) {
  const int rest = x % 32;
  return rest == 0;
}

// args compiles costly: a=random:n out=poison:7*n
// run: n=1
// run: n=333
// explain: pp_array_inclusive_scan
int every_operator(int n, const int *a, int *out) {
  unsigned char wraps = 250;
  short least = 30000;
  unsigned char product = 3, bits = 255, parity = 1;
  int all = 5;
  bool any = false;
#pragma omp parallel
#pragma omp for reduction(inscan, + : wraps) reduction(inscan, min : least) \
    reduction(inscan, * : product) reduction(inscan, & : bits) reduction(inscan, ^ : parity) \
    reduction(inscan, && : all) reduction(inscan, || : any)
  for (int i = n - 1; i >= 0; i--) {
    const short low = (short)a[i];
    wraps -= low;
    if (low < least) least = low;
    product *= low | 1;
    if (i % 50 == 0) bits &= low;
    parity ^= low;
    if (i < n - 9) all = all && low % 64 != 0;
    any = any || is_round(low);
#pragma omp scan inclusive(wraps, least, product, bits, parity, all, any)
    int *row = out + 7 * i;
    row[0] = wraps, row[1] = least + low, row[2] = product, row[3] = bits;
    row[4] = parity, row[5] = all, row[6] = any;
  }
  return wraps + least + product + bits + parity + all + any;
}

// args compiles costly: x=random(-9,9):n out=poison:3*n start=-2
// run: n=200
// explain: pp_array_inclusive_scan
// run: n=200 x=random(-9,9)+nan:n
// explain: serial NaN
// run: n=200 start=nan
float peaks(int n, float start, const float *x, float *out) {
  float tested = start, chosen = start, called = start;
#pragma omp parallel for reduction(inscan, max : tested, chosen, called)
  for (int i = 0; i < n; i++) {
    if (x[i] > tested) tested = x[i];
    chosen = MAX(chosen, x[i]);
    called = fmaxf(called, x[i]);
#pragma omp scan inclusive(tested, chosen, called)
    out[i] = tested, out[n + i] = chosen, out[2 * n + i] = called;
  }
  return tested;
}

struct row {
  int length, start;
};

/* The terms are stored first, are members of what is stored, and come from an inner loop. */
// run compiles costly: n=150 m=7 cells=random(0,1):n*m rows=poison:n
// explain: pp_array_inclusive_scan
int terms_that_are_stored(int n, int m, const int *cells, struct row *rows) {
  int end = 0, longest = 0;
#pragma omp parallel for reduction(inscan, + : end) reduction(max : longest)
  for (int i = 0; i < n; i++) {
    int length = 0;
    for (int j = 0; j < m; j++) length += cells[i * m + j];
    assert(length <= m);
    rows[i].length = length;
    end += rows[i].length;
#pragma omp scan inclusive(end)
    rows[i].start = end - length;
    longest = MAX(longest, length);
  }
  return end * 10 + longest;
}

// run cpu: n=9 m=33 a=random(-9,9):n*m
void scan_of_each_row(int n, int m, int *a) {
#pragma omp parallel for
  for (int i = 0; i < n; i++) {
    int s = i;
#pragma omp simd reduction(inscan, + : s)
    for (int j = 0; j < m; j++) {
      s += a[i * m + j];
#pragma omp scan inclusive(s)
      a[i * m + j] = s;
    }
  }
}

// refuse: carries reduction(inscan, exclusive(total) before
void scan_with_no_directive(int n, const int *a, int *b) {
  int total = 0;
#pragma omp parallel for
  for (int i = 0; i < n; i++) {
    b[i] = total;
    total += a[i];  // refused
  }
}

// refuse: before inclusive only updated
void input_phase_reads(int n, const int *a, int *b) {
  int s = 0;
#pragma omp parallel for reduction(inscan, + : s)
  for (int i = 0; i < n; i++) {
    s += a[i];
    b[i] = s;  // refused
#pragma omp scan inclusive(s)
  }
}

// refuse: set before exclusive
void scan_phase_updates(int n, const int *a, int *b) {
  int s = 0;
#pragma omp parallel for reduction(inscan, + : s)
  for (int i = 0; i < n; i++) {
    s += a[i];  // refused
#pragma omp scan exclusive(s)
    b[i] = s;
  }
}

// refuse: another operator reduction(inscan,
void scan_with_another_operator(int n, const int *a, int *b) {
  int s = 1;
#pragma omp parallel for reduction(inscan, + : s)  // refused
  for (int i = 0; i < n; i++) {
    s *= a[i];
#pragma omp scan inclusive(s)
    b[i] = s;
  }
}

// refuse: updates computed from the scan
void exclusive_in_place(int n, int *a) {
  int s = 0;
#pragma omp parallel for reduction(inscan, + : s)
  for (int i = 0; i < n; i++) {
    a[i] = s;
#pragma omp scan exclusive(s)  // refused
    s += a[i];
  }
}

// refuse: depend on each other
void terms_from_the_iteration_before(int n, int *a) {
  int s = 0;
#pragma omp parallel for reduction(inscan, + : s)
  for (int i = 1; i < n; i++) {
    s += a[i - 1];
#pragma omp scan inclusive(s)
    a[i] = s;  // refused
  }
}

// args compiles costly: x=whole(-9,9):n y=poison:n
// run: n=300
double running_squares(int n, const double *x, double *y) {
  double s = 0;
#pragma omp parallel for reduction(inscan, + : s)
  for (int i = 0; i < n; i++) {
    s = fma(x[i], x[i], s);
#pragma omp scan inclusive(s)
    y[i] = s;
  }
  return s;
}

// args compiles costly: keep=random(0,1):n x=random(-99,99):n
// run: n=100003
// explain: serial overlap
int compact_in_place_by_flags(int n, const int *keep, int *x) {
  int k = 0;
#pragma omp parallel for reduction(inscan, + : k)
  for (int i = 0; i < n; i++) {
    if (keep[i]) x[k] = x[i];
#pragma omp scan exclusive(k)
    k += keep[i];
  }
  return k;
}
