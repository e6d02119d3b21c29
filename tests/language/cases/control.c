/* Loop forms, statements, helpers, and ways to declare and index arrays. */
#include <limits.h>
#include <stddef.h>
#include <stdint.h>

#include "polybench.h"

// args: y=poison:hi+9
// run: lo=0 hi=0 step=1
// run: lo=5 hi=4 step=2
// run: lo=3 hi=2503 step=5
// run: lo=3 hi=2502 step=5
// run large: lo=1 hi=300007 step=1
void inclusive_with_step(int lo, int hi, int step, int *y) {
  int i;
  #pragma omp parallel for
  for (i = lo; i <= hi; i += step) y[i] = i;
}

// args: a=poison:n+1 b=poison:n+1 c=poison:n+1
// run: n=0
// run: n=2501
// run: n=2502
void counting_down(int n, int *a, int *b, int *c) {
  #pragma omp parallel for
  for (int i = n - 1; i >= 0; --i) a[i] = i;
  #pragma omp parallel for
  for (long i = n; i > 0; i -= 3) b[i] = -i;
  #pragma omp parallel for
  for (size_t i = n; i > 0; i--) c[i - 1] = 2 * i;
}

// args: a=poison:2*n b=poison:n
// run: n=1501
// run: n=1
void other_headers(int n, int *a, int *b) {
  #pragma omp parallel for
  for (int i = -n; n > i; i = i + 2) a[i + n] = i / 4 + i % 4;
  #pragma omp parallel for
  for (unsigned i = 0; i != n; ++i) b[i] = i - 9 < 100;
}

/* Rounding the trip count up, or stepping by a whole grid, would overflow the counter. */
// args: y=poison:n
// run: n=1003 first=2147483647-n
// run: n=1003 first=-2147483648
void counter_near_limits(int first, int n, int *y) {
  #pragma omp parallel for
  for (int i = first; i < first + n; i++) y[i - first] = i;
}

/* The span of the range does not fit the counter's type. */
// run: lo=-2000000000 hi=2000000000
int64_t wide_span(int lo, int hi) {
  int64_t s = 0;
  #pragma omp parallel for reduction(+:s)
  for (int i = lo; i < hi; i += 1000000) s += i / 1000 + 7;
  return s;
}

// run: lo=-100 hi=127 y=poison:256
void narrow_counter(signed char lo, signed char hi, short *y) {
  #pragma omp parallel for
  for (signed char c = lo; c < hi; c++) y[c + 128] = c * c;
}

// args: x=random(1,500):n y=poison:n
// run: n=701
// run large: n=50021
void while_and_do(int n, const int *x, int *y) {
  #pragma omp parallel for schedule(dynamic, 4)
  for (int i = 0; i < n; i++) {
    int v = x[i], steps = 0, digits = 0;
    while (v != 1 && steps++ < 20) v = v & 1 ? 3 * v + 1 : v / 2;
    do {
      digits++;
      if (v % 10 == 3) continue;
      digits += 10;
    } while ((v /= 10) > 0);
    for (;;) if (++v * v > x[i]) break;
    for (int a = 1, b = 40; a < b; a *= 2, b--) v += b;
    y[i] = steps + 100 * digits + 10000 * v;
  }
}

// args: x=random(-2,8):n y=poison:n
// run: n=2501
// run large: n=100003
void switch_and_continue(int n, const int *x, int *y) {
  #pragma omp parallel for
  for (int i = 0; i < n; i++) {
    int v = 0;
    switch (x[i]) {
      case -1: continue;
      case 0: v += 1;
      case 1: v += 2; break;
      default: v += 4;
      case 2:
      case 1 + 2:
        for (int k = 0; k < 9; k++) {
          switch (k & 3) { case 1: continue; case 2: break; default: v += 8; }
          if (k > i % 7) break;
          v += 16;
        }
        if (i & 1) break;
        v = -v;
    }
    y[i] = v;
  }
}

/* The counter of an inner loop outlives it, and its body may move it. */
// args: a=random(0,40):n*m first=poison:n hops=poison:n
// run: n=301 m=37
// run: n=5 m=0
void inner_search(int n, int m, const int *a, int *first, int *hops) {
  int i, j;
  #pragma omp parallel for
  for (i = 0; i < n; i++) {
    for (j = 0; j < m; j++)
      if (a[i*m + j] == 7) break;
    first[i] = j;
    int count = 0, limit = m;
    for (j = 0; j < limit; j++) {
      if (a[i*m + j] & 1) j += 2;
      else limit--;
      count++;
    }
    hops[i] = count * 100 + j;
  }
}

// run: n=1501 x=random(0,3):n y=random(0,9):2*n
void side_effects(int n, const int *x, int *y) {
  #pragma omp parallel for
  for (int i = 0; i < n; i++) {
    int a = x[i], b = 0, c = 0, at = 2 * i;
    if ((a-- > 1 && ++b) || (c = 5, a)) b += 10;
    a ? b++ : c--;
    y[at++] += b = c = b + c;
    y[at]++;
    y[at--] *= a + c;
  }
}

static inline int clamp(int v, int lo, int hi) {
  if (v < lo) return lo;
  if (v > hi) return hi;
  return v;
}

static int lowest_factor(int v) {
  for (int d = 2; d * d <= v; d++)
    for (int k = d; k * d <= v; k++)
      if (k * d == v) return d;
  v = -v;
  return v;
}

static unsigned char halved(unsigned char v) { return v / 2 + 200; }

static int ratio(int a, int b) { return a / b; }

// run: n=701 x=random(-50,150):n y=poison:n
void scalar_helpers(int n, const int *x, int *y) {
  #pragma omp parallel for
  for (int i = 0; i < n; i++) {
    int v = clamp(x[i], 0, clamp(i, 10, 100));
    y[i] = lowest_factor(v) * 1000 + v + halved(x[i] * 3) + (v && ratio(90, v) > 2);
  }
}

static double row_sum(const double *row, int m) {
  double s = 0;
  while (m-- > 0) s += *row++;
  return s;
}

// run: n=301 m=19 a=random:n*m y=poison:n
void helper_walks_a_pointer(int n, int m, const double *a, double *y) {
  #pragma omp parallel for
  for (int i = 0; i < n; i++) y[i] = row_sum(&a[i * m], m) - *(a + i * m);
}

// args: y=poison:n
// run: n=900 stop=-1
// run: n=900 stop=2
// run: n=900 stop=9
int early_return(int n, int stop, int *y) {
  if (stop < 0) return -1;
  for (int t = 0; t < 5; t++) {
    if (t == 1) continue;
    #pragma omp parallel for
    for (int i = 0; i < n; i++) y[i] = t ? y[i] + t : i;
    if (t == stop) return t;
  }
  return 99;
}

/* The loops cover only a corner of the declared arrays. */
// args: A=whole(-9,9):40*53 x=whole(-9,9):53 B=poison:40*53
// run: n=40 m=53
// run: n=17 m=30
void fixed_size_arrays(int n, int m, DATA_TYPE A[N + 0][M + 0], DATA_TYPE x[M],
                       DATA_TYPE B[N][M]) {
  int i, j;
#pragma scop
  PARALLEL_FOR(private(j))
  for (i = 0; i < n; i++)
    for (j = 0; j < m; j++) B[i][j] = A[i][j] * x[j] + sizeof A[0] / sizeof A[0][0];
#pragma endscop
}

/* The arrays keep the extents that they had on entry. */
// args: a=random:p*n*m b=poison:n*m
// run: p=3 n=21 m=35
// run large: p=2 n=301 m=500
void variable_length_arrays(int p, int n, int m, const float a[p][n][m], float (*b)[m]) {
  m -= 2;
  #pragma omp parallel for
  for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++) b[i][j] = a[p - 1][i][j + 1] - a[0][n - 1 - i][j];
}

#define FTNREF2D(i, j, size, i_lb, j_lb) ((size) * ((j) - (j_lb)) + (i) - (i_lb))

// args: xmin=all(1):1 xmax=all(nx):1 ymin=all(1):1 ymax=all(ny):1 dt=all(0.5):1
// args: flux=whole(-9,9):(nx+5)*(ny+4) energy=whole(-9,9):(nx+4)*(ny+4) total=poison:1
// run: nx=45 ny=31
// run large resident: nx=500 ny=301
void fortran_style_(int *xmin, int *xmax, int *ymin, int *ymax, double *dt, double *flux,
                    double *energy, double *total) {
  int x_min = *xmin, x_max = *xmax, y_min = *ymin;
  int j, k;
  double sum = 0;
  #pragma omp parallel
  {
    #pragma omp for private(j) reduction(+:sum)
    for (k = y_min; k <= *ymax; k++) {
      #pragma ivdep
      for (j = x_min; j <= x_max; j++) {
        energy[FTNREF2D(j, k, x_max + 4, x_min - 2, y_min - 2)] +=
            *dt * (flux[FTNREF2D(j + 1, k, x_max + 5, x_min - 2, y_min - 2)] -
                   flux[FTNREF2D(j, k, x_max + 5, x_min - 2, y_min - 2)]);
        sum += energy[FTNREF2D(j, k, x_max + 4, x_min - 2, y_min - 2)];
      }
    }
  }
  *total = sum;
}

// args: a=random:n*m b=poison:n*m+1
// run: n=41 m=53
// run large: n=700 m=301
void local_pointers(int n, int m, const float *a, float *b) {
  const float *last_row = a + (n - 1) * m;
  b++;
  #pragma omp parallel for
  for (int i = 0; i < n; i++) {
    const float *in = last_row - i * m;
    float *out = &b[i * m + m];
    for (int j = 0; j < m; j++) out[-1 - j] = in[j];
  }
}

// args: a=random:n b=random:n y=poison:n
// run: n=900 which=0
// run: n=900 which=1
void chosen_pointer(int n, int which, const int *a, const int *b, int *y) {
  const int *source = which ? a : b;
  #pragma omp parallel for
  for (int i = 0; i < n; i++) y[i] = source[i] ^ (a[i] >> 1);
}

static const int kScale = 3;
int calls_so_far;

/* Nothing reaches this, so what it uses is never refused. */
int unrelated(void) {
  struct { long double x; } values[2] = {{1}, {2}};
  if (calls_so_far++) goto done;
  values[0].x = 3;
done:
  return values[0].x;
}

// run: n=99 y=poison:n
void file_scope_constant(int n, int *y) {
  #pragma omp parallel for
  for (int i = 0; i < n; i++) y[i] = kScale * i;
}

// run: low=9223372036854775807 high=-9223372036854775807 ends=special:64
// run: low=-3 high=40 ends=special:64
long ranges_between_sentinels(long low, long high, const long *ends) {
  long trips = 0;
  #pragma omp parallel for reduction(+:trips)
  for (long i = low; i <= high; i++) trips++;
  #pragma omp parallel for reduction(+:trips)
  for (int k = 0; k < 64; k++) {
    long first = ends[k] < 0 ? low : 9223372036854775807, last = ends[k] < 0 ? high : -first;
    for (long i = first; i < last; i += 3) trips += 100;
  }
  return trips;
}

// run: half=9000000000000000000
// run: half=3000
long long_steps_over_all_64_bits(long half) {
  long trips = 0;
  #pragma omp parallel for reduction(+:trips)
  for (long i = -half; i < half; i += half / 1000) trips += 1 + (i > 0);
  #pragma omp parallel for reduction(+:trips)
  for (int k = 0; k < 4; k++)
    for (unsigned long i = k; i <= 2ul * half; i += 1ul << 54) trips += 10000 * (1 + (i >> 63));
  return trips;
}
