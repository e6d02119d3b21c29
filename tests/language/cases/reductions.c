/* Reductions over a whole range, along rows and along columns. */
#include <limits.h>
#include <math.h>
#include <stdbool.h>
#include <stdint.h>

#ifdef ORACLE
typedef double long_sum;
#else
typedef float long_sum;
#endif

// args: start=7 x=whole(-9,9):n y=whole(-9,9):n
// run: n=0
// run: n=1
// run: n=5003
// run skewed: n=5003
// run large resident: n=1000003
// run large tol=1e-11: n=300007 x=random:n y=random:n
double dot(int n, double start, const double *x, const double *y) {
  double s = start;
  #pragma omp parallel for reduction(+:s)
  for (int i = 0; i < n; i++) s += x[i] * y[i];
  return s;
}

/* A serial float sum of these would stall at 2^24. */
// args tol=1e-3: x=random(0,4):n
// run tol=1e-5: n=2501
// run large: n=12000017
float long_f32_sum(int n, const float *x) {
  long_sum s = 0;
  #pragma omp parallel for simd reduction(+:s)
  for (int i = 0; i < n; i++) s += x[i];
  return s;
}

/* The data keep every result away from zero, so a wrong identity shows. */
// args: x=random(1,1000000):n r=poison:10
// run: n=0
// run: n=3
// run: n=2501
// run large: n=300007
void integer_operators(int n, const int *x, int64_t *r) {
  int64_t sum = 5, difference = 9;
  unsigned product = 3, all = ~2u, any = 1u << 30, parity = 77;
  int least = INT_MAX - 1, most = INT_MIN + 1, every = 1, some = 0;
  #pragma omp parallel for reduction(+:sum) reduction(-:difference) reduction(*:product) \
      reduction(&:all) reduction(|:any) reduction(^:parity) reduction(min:least) \
      reduction(max:most) reduction(&&:every) reduction(||:some)
  for (int i = 0; i < n; i++) {
    sum = x[i] + sum;
    difference -= x[i];
    product *= x[i] | 1;
    all &= x[i] | 0xF0F00003u;
    any |= x[i] & 0x5555;
    parity ^= x[i];
    if (x[i] < least) least = x[i];
    most = -x[i] > most ? -x[i] : most;
    every = every && x[i];
    some = some || i == 2400;
  }
  r[0] = sum; r[1] = difference; r[2] = product; r[3] = all; r[4] = any;
  r[5] = parity; r[6] = least; r[7] = most; r[8] = every; r[9] = some;
}

// args: x=random(1,200):n w=random:n r=poison:7
// run: n=5003
// run large: n=300007
void narrow_and_wide_accumulators(int n, const uint8_t *x, const uint64_t *w, uint64_t *r) {
  uint8_t wrapped = 9, least = 255;
  int8_t most = -128;
  short total = -3;
  bool seen = false;
  uint64_t top = 0, bottom = UINT64_MAX;
  #pragma omp parallel for reduction(+:wrapped, total, seen) reduction(min:least, bottom) \
      reduction(max:most, top)
  for (int i = 0; i < n; i++) {
    wrapped += x[i];
    total += x[i];
    seen += x[i] > 100;
    if (least > x[i]) least = x[i];
    if (-(x[i] / 2) - 1 > most) most = -(x[i] / 2) - 1;
    if (w[i] > top) top = w[i];
    if (w[i] < bottom) bottom = w[i];
  }
  r[0] = wrapped; r[1] = least; r[2] = most; r[3] = total; r[4] = seen; r[5] = top; r[6] = bottom;
}

/* Both ways of writing an extreme pass over NaN; sums and products keep it. */
// args: r=poison:5
// run: n=0 x=random:n
// run: n=2501 x=random(-9,-1):n
// run: n=2501 x=special:n
// run: n=70 x=all(-inf):n
// run: n=70 x=all(nan):n
void floating_extremes(int n, const float *x, float *r) {
  float most = -INFINITY, least = INFINITY, called = -INFINITY, product = 3, zero = -0.0f;
  #pragma omp parallel for reduction(max:most, called) reduction(min:least) \
      reduction(*:product) reduction(+:zero)
  for (int i = 0; i < n; i++) {
    if (x[i] > most) most = x[i];
    least = x[i] < least ? x[i] : least;
    called = fmaxf(called, x[i]);
    product *= x[i] != x[i] ? x[i] : i % 500 == 0 ? -2 : 1;
    if (isinf(x[i])) zero += x[i];
  }
  r[0] = most; r[1] = least; r[2] = called; r[3] = product; r[4] = zero;
}

// args: x=random(-99,99):n y=poison:n
// run: n=2501
// run large: n=300007
long several_updates_and_a_store(int n, const int *x, int *y) {
  long s = 0;
  #pragma omp parallel for reduction(+:s)
  for (int i = 0; i < n; i++) {
    s++;
    if (x[i] < -50) continue;
    y[i] = x[i];
    s = s + x[i] - i;
    if (x[i] & 1) s -= 3;
  }
  return s;
}

/* The outer part of the sum counts once a row, not once a lane. */
// args: a=random(-9,9):n*m
// run: n=37 m=131
// run: n=37 m=0
// run large: n=3 m=100003
int sum_at_two_depths(int n, int m, const int *a) {
  int s = 1;
  #pragma omp parallel for reduction(+:s)
  for (int i = 0; i < n; i++) {
    s += i;
    for (int j = 0; j < m; j++) s += a[i*m + j];
  }
  return s;
}

// args: x=random:n bins=random(0,9):260
// run: n=0
// run: n=5003
// run large resident: n=1000003
void section_histogram(int n, const uint8_t *x, int *bins) {
  #pragma omp parallel for reduction(+:bins[:256])
  for (int i = 0; i < n; i++) bins[x[i]]++;
}

// args: key=random(2,k+1):n x=whole(-99,-1):n sum=whole(1,9):k+4 most=all(-50):k+4
// run: n=2501 k=5
// run large: n=100003 k=20011
void sections_with_offsets(int n, int k, const int *key, const double *x, double *sum,
                           float *most) {
  #pragma omp parallel for reduction(+:sum[2:k]) reduction(max:most[2:k])
  for (int i = 0; i < n; i++) {
    sum[key[i]] += x[i];
    if (x[i] > most[key[i]]) most[key[i]] = x[i];
  }
}

// args: a=whole(-9,9):n*m y=whole(1,9):m
// run: n=131 m=37
// run large: n=20011 m=5
void section_of_columns(int n, int m, const float *a, float *y) {
  #pragma omp parallel for reduction(+:y[0:m])
  for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++) y[j] += a[i*m + j];
}

// args: a=whole(-4,4):n*m x=whole(-4,4):m y=poison:n+1
// run: n=3 m=0
// run: n=1 m=1
// run: n=37 m=131
// run: n=1501 m=3
// run: n=2 m=5003
// run large resident: n=512 m=1024
// run large: n=3 m=400009
void rows_declared(int n, int m, const float *a, const float *x, float *y) {
  #pragma omp parallel for
  for (int i = 0; i < n; i++) {
    float s = i;
    #pragma omp simd reduction(+:s)
    for (int j = 0; j < m; j++) s += a[i*m + j] * x[j];
    y[i] = s;
  }
}

/* With nothing to fuse, the default mode must give gcc's bits. */
// args: a=random:n*m y=poison:n+1
// run: n=37 m=131
// explain: reduction(+:s)
// run: n=2 m=5003
// run: n=1501 m=3
// run large: n=513 m=1025
// run reorder: n=37 m=131 a=whole(-9,9):n*m
// run large reorder: n=3 m=400009 a=whole(-9,9):n*m
void rows_undeclared(int n, int m, const float *a, float *y) {
  #pragma omp parallel for
  for (int i = 0; i < n; i++) {
    float s = 0;
    for (int j = 0; j < m; j++) s += a[i*m + j];
    y[i] = s;
  }
}

// args: a=random:n*m y=random:n
// run: n=37 m=131
// run: n=37 m=0
// run reorder tol=1e-11: n=2 m=5003
// run large reorder tol=1e-11: n=513 m=1025
void rows_in_memory(int n, int m, const double *a, double *y) {
  #pragma omp parallel for
  for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++) y[i] += a[i*m + j];
}

// args: a=whole(-4,4):n*m x=whole(-4,4):n y=whole(-4,4):m
// run: n=0 m=3
// run: n=131 m=37
// run: n=5003 m=2
// run: n=3 m=1501
// run large: n=200003 m=5
// run large resident: n=1024 m=512
void columns_declared(int n, int m, const double *a, const double *x, double *y) {
  #pragma acc parallel loop gang
  for (int j = 0; j < m; j++) {
    double s = 1;
    #pragma acc loop vector reduction(+:s)
    for (int i = 0; i < n; i++) s += a[i*m + j] * x[i];
    y[j] = 2 * y[j] + s;
  }
}

// args: a=random:n*m y=poison:m
// run: n=131 m=37
// run large: n=1025 m=513
// run reorder: n=5003 m=2 a=whole(-9,9):n*m
void columns_in_memory(int n, int m, const float *a, float *y) {
  #pragma omp parallel for
  for (int j = 0; j < m; j++) {
    y[j] = 0;
    for (int i = 0; i < n; i++) y[j] += a[i*m + j];
  }
}

// args: a=whole(-4,4):n*m x=whole(-4,4):m y=whole(-4,4):n
// run: n=37 m=131
// run reorder: n=37 m=131
// run reorder: n=2 m=5003
// run large reorder: n=100003 m=4
// run large reorder resident: n=4 m=262144
double y_a_x(int n, int m, const double *y, const double *a, const double *x) {
  double result = 0.5;
  #pragma omp parallel for reduction(+:result)
  for (int i = 0; i < n; i++) {
    double s = 0;
    for (int j = 0; j < m; j++) s += a[i*m + j] * x[j];
    result += y[i] * s;
  }
  return result;
}

/* A row's sum must be complete before it is used, even where rows are split. */
// args: a=random(-9,9):n*m
// run: n=37 m=131
// run: n=2 m=5003
// run large: n=3 m=400009
int64_t largest_squared_row(int n, int m, const int *a) {
  int64_t most = -1;
  #pragma omp parallel for reduction(max:most)
  for (int i = 0; i < n; i++) {
    int64_t s = 3;
    for (int j = 0; j < m; j++) s += a[i*m + j];
    if (s * s > most) most = s * s;
  }
  return most;
}

/* These resemble reductions, but each depends on the order. */
// args: a=random(0,20):n*m r=poison:5*n
// run reorder: n=19 m=301
// run large reorder: n=3 m=50021
void not_reductions(int n, int m, const int *a, unsigned *r) {
  #pragma omp parallel for
  for (int i = 0; i < n; i++) {
    unsigned hash = 1, alternating = 0, capped = 0, where = 0;
    int best = -1, truncated = 0;
    for (int j = 0; j < m; j++) hash = hash * 31 + a[i*m + j];
    for (int j = 0; j < m; j++) alternating = a[i*m + j] - alternating;
    for (int j = 0; j < m; j++) if (capped < 500) capped += a[i*m + j];
    for (int j = 0; j < m; j++) if (a[i*m + j] > best) { best = a[i*m + j]; where = j; }
    for (int j = 0; j < m; j++) truncated += (a[i*m + j] - 10) * 0.5;
    r[5*i] = hash; r[5*i + 1] = alternating; r[5*i + 2] = capped; r[5*i + 3] = where;
    r[5*i + 4] = truncated;
  }
}

// args tol=2e-5: a=random(-4,4):n*m b=poison:n*m
// run: n=19 m=301
// run: n=301 m=3
// run large: n=300 m=1024
void softmax(int n, int m, const float *a, float *b) {
  #pragma omp parallel for
  for (int i = 0; i < n; i++) {
    float most = -INFINITY;
    long_sum total = 0;
    for (int j = 0; j < m; j++) most = fmaxf(most, a[i*m + j]);
    #pragma omp simd reduction(+:total)
    for (int j = 0; j < m; j++) {
      b[i*m + j] = expf(a[i*m + j] - most);
      total += b[i*m + j];
    }
    for (int j = 0; j < m; j++) b[i*m + j] *= m / total;
  }
}

/* Rows that are skipped must not leave other lanes waiting at a barrier. */
// args reorder tol=1e-11: skip=random(0,1):n a=random:n*m
// run: n=19 m=301
// run large: n=300 m=1025
void normalise_some_rows(int n, int m, const int *skip, double *a) {
  #pragma omp parallel for
  for (int i = 0; i < n; i++) {
    if (skip[i]) continue;
    double sum = 0, squares = 0;
    for (int j = 0; j < m; j++) {
      sum += a[i*m + j];
      squares += a[i*m + j] * a[i*m + j];
    }
    double mean = sum / m;
    if (mean > 0)
      for (int j = 0; j < m; j++) a[i*m + j] = (a[i*m + j] - mean) / sqrt(squares / m);
  }
}

// args: start=sorted(0,k):n+1 column=random(0,n-1):k a=whole(-9,9):k x=whole(-9,9):n y=poison:n
// run: n=301 k=400
// explain: trusted
// run reorder: n=37 k=5003
// run large reorder resident: n=20011 k=400009
void csr(int n, const int *start, const int *column, const float *a, const float *x, float *y) {
  #pragma omp parallel for
  for (int i = 0; i < n; i++) {
    float s = 0;
    for (int k = start[i]; k < start[i + 1]; k++) s += a[k] * x[column[k]];
    y[i] = s;
  }
}

// args: a=random(-9,9):n*n x=random(-9,9):n y=poison:n
// run: n=67
// run large: n=700
void triangular_rows(int n, const int *a, const int *x, int *y) {
  #pragma omp parallel for
  for (int i = 0; i < n; i++) {
    int s = 0;
    for (int j = i; j > 0; j -= 2) s += a[i*n + j] * x[j];
    y[i] = s;
  }
}

// args: a=random(-9,9):p*n*m middle=poison:p*m planes=poison:p
// run: p=5 n=37 m=19
// run large: p=3 n=700 m=130
void axes_of_a_cube(int p, int n, int m, const int *a, int *middle, int *planes) {
  #pragma omp parallel for
  for (int i = 0; i < p; i++) {
    int plane = 0;
    for (int k = 0; k < m; k++) {
      int s = 0;
      for (int j = 0; j < n; j++) s += a[(i*n + j)*m + k];
      middle[i*m + k] = s;
      plane += s * k;
    }
    planes[i] = plane;
  }
}

/* A logical update gives 0 or 1, but a variable that none reaches keeps its value. */
// args: n=37 m=301 a=random(0,400):n*m count=random(0,1):n r=poison:n
// run: limit=0
// run: limit=9
int logical_of_nothing(int n, int m, int limit, const int *a, const int *count, int *r) {
  int any = 5;
  #pragma omp parallel for reduction(||:any)
  for (int i = 0; i < n; i++) {
    int all = i;
    for (int j = 0; j < count[i] * m; j++) all = all && a[i*m + j];
    r[i] = all;
    if (i < limit) any = any || a[i];
  }
  return any;
}

/* Neither inner loop may be shared: the iterations of each update the same elements. */
// run: n=37 m=101 a=random(0,3):n*m place=permutation:n h=random(0,9):4*n y=random(0,9):4*n+1
// explain: serial
void inner_updates_by_data(int n, int m, const int *a, const int *place, int *h, int *y) {
  #pragma omp target teams distribute
  for (int i = 0; i < n; i++) {
    int *row = h + 4*i;
    #pragma omp parallel for reduction(+:row[:4])
    for (int j = 0; j < m; j++) row[a[i*m + j]] += 1;
    #pragma omp simd
    for (int j = 0; j < m; j++) y[place[i]] += a[i*m + j] * y[4*n];
  }
}

static double larger(double a, double b) {
  if (a > b) return a;
  else return b;
}

/* Updates that pass through temporaries, helpers and choices. */
// args: a=random(-900,900):n x=whole(-900,900):n r=poison:6
// run: n=1
// run: n=2501
void indirect_updates(int n, const int *a, const double *x, double *r) {
  int most = -5, rounded = 0, magnitude = 1;
  long product = 0;
  double helped = -5, of_pairs = 0;
  #pragma omp parallel for reduction(max:most, rounded, product, helped, of_pairs) \
                           reduction(+:magnitude)
  for (int i = 1; i < n; i++) {
    int v = a[i];
    if (v > most) most = v;
    long wide = (long)a[i] * i;
    if (product < wide) product = wide;
    rounded = fmax(rounded, x[i] / 7);
    int more = magnitude + a[i - 1];
    magnitude = more;
    magnitude = v > 0 ? magnitude + v : magnitude - v;
    helped = larger(helped, fabs(x[i]));
    of_pairs = (of_pairs > x[i] ? of_pairs : x[i]) > -x[i - 1]
                   ? (of_pairs > x[i] ? of_pairs : x[i]) : -x[i - 1];
  }
  r[0] = most; r[1] = rounded; r[2] = magnitude; r[3] = product; r[4] = helped; r[5] = of_pairs;
}
