/* Faults that tests/random found, each reduced by topic. */
#include <math.h>

/* ---- Barriers ---- */

/* One lane stores what its team then reads. Under `restrict`, NVIDIA's compiler loaded it first. */
// run: n=48 x=random(-99,99):n*32 first=poison:n y=poison:n
void gang_reads_what_its_leader_stored(int n, const int *x, int *first, int *y) {
  #pragma acc parallel loop gang
  for (int i = 0; i < n; i++) {
    first[i] = 3 * i;
    int tile[32];
    #pragma acc loop vector
    for (int j = 0; j < 32; j++) tile[j] = first[i] - x[i*32 + j];
    int s = 0;
    #pragma acc loop vector reduction(^:s)
    for (int j = 0; j < 32; j++) s ^= tile[31 - j];
    y[i] = s;
  }
}

// run: n=48 m=301 x=random(-99,99):n*m first=poison:n y=poison:n
void row_reads_what_its_leader_stored(int n, int m, int *x, int *first, int *y) {
  #pragma omp parallel for
  for (int i = 0; i < n; i++) {
    first[i] = 3 * i;
    int s = 0;
    for (int j = 0; j < m; j++) s += x[i*m + j] * first[i];
    y[i] = s;
  }
}

/* PoCL lost the store of a[i], whose test came straight after a barrier. */
// run exact: x=whole(-9,9):32*13 y=whole(-9,9):13*32 a=poison:13 b=poison:13
void store_between_two_sums(const double *x, const double *y, double *a, double *b) {
  #pragma omp parallel for
  for (int i = 0; i < 13; i++) {
    double s = 0;
    #pragma omp simd reduction(+:s)
    for (int j = 0; j < 32; j++) s += x[j * 13 + i];
    a[i] = s;
    double t = 0;
    for (int j = 0; j < 32; j++) t += y[i * 32 + j];
    b[i] = t;
  }
}

/* ---- NVIDIA's compiler ---- */

/* Each of these became a saturation, which gives 0 for a NaN. */
// run: n=2003 x=special:n d=special:n a=poison:n b=poison:n c=poison:n e=poison:n
void clamps_of_a_nan(int n, const float *x, const double *d, int *a, int *b, int *c, int *e) {
  #pragma omp parallel for
  for (int i = 0; i < n; i++) {
    float below = x[i] < 1 ? x[i] : 1, kept = 1;
    if (1 >= x[i]) kept = x[i];
    a[i] = 64 * fmaxf(0, fminf(1, x[i]));
    b[i] = 64 * (below > 0 ? below : 0);
    c[i] = 64 * fmaxf(kept, 0);
    e[i] = 64 * fmax(fmin(d[i], 1), 0);
  }
}

/* a[i*16] kept its first value across the stores, whose indices are checked. */
// run: n=12 a=whole(-9,9):n*64 b=@a flags=random:16*n parts=poison:n x=whole(-9,9):n*3 c=7
void load_after_a_checked_store(int n, float *a, float *b, _Bool *flags, int *parts, float *x,
                                float c) {
  #pragma acc parallel loop gang
  for (int i = 0; i < n; i++) {
    float t[16];
    unsigned s = 1;
    for (int j = 0; j < 16; j++) t[j] = (int)(a[i*16 + j] - flags[j*n + i]) % 10;
    parts[i] = 1;
    int part = parts[i] & 3;
    for (int j = 0; j < 16 * part / 4; j++) a[i*16 + j] = t[j];
    for (int round = 0; round < 3; round++) {
      if (s % 3 != 1) {
        if ((round & 3) == 1) {
          for (int k = 0; k < 16; k++) b[(k*3 + round)*n + (i + n - 1) % n] = t[k];
        } else if ((int)x[i*3 + round] * 0 == parts[i] && (int)(c - 6) % 3 != 1) {
          continue;
        }
      }
      s = (int)(s % 101 + a[i*16]);
    }
  }
}

/* ---- Valid programs that were refused ---- */

// run: n=1501 x=whole(0,1):n
// run: n=1501 x=all(0):n
double logical_reduction_of_floats(int n, const float *x) {
  float any = 0;
  double all = 5;
  #pragma omp parallel for reduction(||:any) reduction(&&:all)
  for (int i = 0; i < n; i++) {
    any = any || x[i];
    all = all && x[i] + 1;
  }
  return any + 2 * all;
}

/* ---- Dead code ---- */

// run: n=37 m=3 x=random(-9,9):n*16 y=poison:n*16 z=poison:n*16
void code_after_a_sure_break(int n, int m, const int *x, int *y, int *z) {
  #pragma omp target teams distribute
  for (int i = 0; i < n; i++) {
    int tile[16];
    #pragma omp parallel for
    for (int k = 0; k < 16; k++) tile[k] = x[i*16 + k];
    #pragma omp parallel for
    for (int k = 0; k < 16; k++) {
      for (int l = 0; l < m; l++) {
        if (sizeof(int) == 4) break;
        z[i*16 + k] = tile[k] * tile[k];
      }
      y[i*16 + k] = tile[k > 0 ? k - 1 : 0];
    }
  }
}

/* NVIDIA's compiler merged the two loads, and read `squares` through its cache of constants. */
// args exact: x=random:n limit=random:n squares=poison:n out=poison:n
// run: n=65
// run skewed: n=301
void chooses_what_it_stored(int n, double *x, const double *limit, double *squares, double *out) {
  #pragma omp parallel for
  for (int i = 0; i < n; i++) {
    squares[i] = x[i] * x[i];
    x[i] = limit[i] * squares[i];
    out[i] = (limit[i] < squares[i] ? limit[i] : squares[i]) + x[i];
  }
}

/* A team that skipped its shared loop lost the value from before it. */
// run: n=9 m=300 wanted=random(0,1):n a=random(-99,99):n*m out=poison:n
void skips_a_shared_loop(int n, int m, const int *wanted, const int *a, int *out) {
  #pragma omp parallel for
  for (int i = 0; i < n; i++) {
    int least = i;
    if (wanted[i]) {
      #pragma omp simd reduction(min : least)
      for (int j = 0; j < m; j++) least = a[i*m + j] < least ? a[i*m + j] : least;
    }
    out[i] = least;
  }
}

/* In so long a time loop, results stay on the device. That crashed for a loop with an array. */
// run: n=37 steps=33 at=random(0,3):n out=poison:n
float long_loop_with_an_array(int n, int steps, const int *at, float *out) {
  float sum = 0;
  for (int t = 0; t < steps; t++) {
    sum = 0;
    #pragma omp parallel for reduction(+ : sum)
    for (int i = 0; i < n; i++) {
      float near[4] = {1, 2};
      near[at[i]] += i;
      out[i] = near[1];
      sum += near[0];
    }
  }
  return sum;
}

/* PoCL lost the store of tile[1], for the same reason. */
// run: n=9 a=whole(-9,9):n out=poison:32*n
void halves_after_an_initialiser(int n, const double *a, double *out) {
  #pragma acc parallel loop gang
  for (int j = 0; j < n; j++) {
    double tile[32] = {a[j], 1};
    for (int half = 16; half > 0; half /= 2) {
      #pragma acc loop vector
      for (int lane = 0; lane < half; lane++) tile[lane] += tile[lane + half];
    }
    #pragma acc loop vector
    for (int k = 0; k < 32; k++) out[k*n + j] = tile[k];
  }
}

/* ---- Reductions in disguise ---- */

static int is_prime(int v) {
  for (int d = 2; d * d <= v; d++)
    if (v % d == 0) return 0;
  return v > 1;
}

static float ramp(float v) {
  float w = fmaxf(v, v + v);
  if (w > 12) return 0;
  return w * w;
}

// run: n=0 x=all(7):n
// run: n=1501 x=all(7):n
// run: n=1501 x=whole(2,9):n
// run: n=1501 x=all(8):n
int logical_reduction_of_a_helper(int n, const int *x) {
  int all = 5;
  _Bool any = 0;
  #pragma omp parallel for reduction(&&:all) reduction(||:any)
  for (int i = 0; i < n; i++) {
    all = all && x[i] > 0 && is_prime(x[i]) && ramp(x[i] - 2) != 0;
    any = any || is_prime(x[i]);
  }
  return 2 * all + any;
}

/* The first update keeps the second inside its array. */
// run: n=31 m=40 at=random(0,9):n*m x=all(7):10
// run: n=31 m=40 at=random(0,2000000000):n*m x=all(7):10
double logical_reduction_guards_itself(int n, int m, const int *at, const int *x) {
  double ok = 1;
  #pragma omp parallel reduction(&&:ok)
  #pragma omp for collapse(2)
  for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++) {
      ok = ok && at[i*m + j] < 10;
      ok = ok && is_prime(x[at[i*m + j]]);
    }
  return ok;
}

static int mark(int *y) {
  *y = 1;
  return 1;
}

/* Serial C stops storing once `ok` is false, and threads would not. */
// refuse: 'ok' reduction
int logical_reduction_skips_a_store(int n, int *y) {
  int ok = y[0];
  #pragma omp parallel for reduction(&&:ok)
  for (int i = 0; i < n; i++)
    ok = ok && mark(y + i);  // refused
  return ok;
}

// run: n=0 x=random(0,7):n h=whole(0,9):8
// run: n=1501 x=random(0,7):n h=whole(0,9):8
double reductions_of_constants(int n, const int *x, long *h) {
  float all = 7, any = 3, low = 9;
  int mixed = 0, same = -4;
  unsigned char high = 2;
  #pragma omp parallel for reduction(&&:all) reduction(||:any, mixed) reduction(max:high) \
      reduction(min:low) reduction(+:h[0:8], same)
  for (int i = 0; i < n; i++) {
    all = all && 8.1f;
    any = any || 0;
    mixed = mixed || 0;
    mixed = mixed || x[i] == 5;
    high = 7 >= high ? 7 : high;
    if (low > 0.5) low = 0.5;
    h[x[i]] += 0;
    same = same + 0u;
  }
  return all + 10 * any + 100 * mixed + 1000 * high + low + same;
}

#define LEAST(a, b) ((a) < (b) ? (a) : (b))

// run: m=10 a=whole(-9,9):m*m at=random(0,m-1):m
float minimum_of_a_long_term(int m, const signed char *a, const long *at) {
  static const float table[8] = {-8, 7, 9, -6, -8, 0, -3, -5};
  float least = 700;
  #pragma omp parallel for reduction(min:least)
  for (int i = 0; i < m; i++)
    for (unsigned j = i + 1; j < m; j++)
      for (unsigned k = 0; k < m; k++)
        least = LEAST(least, ramp(ramp(a[k*m + at[j]] > 3 ? a[i*m + j] : i)) - 2 * table[j & 7]);
  return least;
}

static double distance(int d, const double *p, const double *q) {
  double sum = 0;
  for (int k = 0; k < d; k++) sum += (p[k] - q[k]) * (p[k] - q[k]);
  return sum;
}

// run: n=1501 d=5 p=whole(-9,9):n*d
double extremes_of_a_helper_with_a_loop(int n, int d, const double *p) {
  double near = 1e30, far = 0;
  #pragma omp parallel for reduction(min:near) reduction(max:far)
  for (int i = 1; i < n; i++) {
    near = LEAST(near, distance(d, p, p + i*d));
    if (distance(d, p, p + i*d) > far) far = distance(d, p, p + i*d);
  }
  return 10000 * near + far;
}

static int tickets;
static int ticket(void) { return ++tickets; }

static int bump(int *counter) {
  *counter += 1;
  return *counter;
}

// run: n=301 x=random(0,9):n y=poison:n
int repeated_calls_keep_their_effects(int n, int *x, int *y) {
  #pragma omp parallel for
  for (int i = 0; i < n; i++) {
    int own = i % 9;
    y[i] = LEAST(bump(x + i), 5);
    if (bump(&own) > 4) y[i] = bump(&own);
  }
  return LEAST(ticket(), 5);
}

/* ---- Rows are no dependence ---- */

// run: n=7 steps=3 a=random:4*8 b=random:4*8 c=random:2*8
void short_rows(int n, int steps, double a[][8], double *b, double c[2][8]) {
  for (int t = 0; t < steps; t++) {
    #pragma omp parallel for
    for (int j = 0; j < n; j++) {
      a[t + 1][j] = a[t][j] + 1;
      b[(t + 1)*8 + j] = b[t*8 + j] + 1;
      c[1][j] = c[0][j] + t;
    }
  }
}

/* The end is computed from the accumulator's starting value. */
// run: m=300 x=random(0,9):m
int end_from_its_own_sum(int m, const int *x) {
  int t = x[0];
  const int l = t & 3;
  #pragma omp parallel for reduction(+:t)
  for (int j = 0; j < m - l; j++) t += x[j];
  return t;
}

typedef struct { double x, y, z; } triple;

/* Sums that keep their order, of terms that are not in the order of memory. */
// args: x=whole(-9,9):6*n+6 f=whole(-9,9):2*n p=poison:n p.x=whole(-9,9) p.y=whole(-9,9) p.z=whole(-9,9) sums=whole(-9,9):8
// run: n=1001
// run large: n=42169
double terms_out_of_order(int n, const double *restrict x, const float *restrict f,
                          const triple *restrict p, double *restrict sums) {
  double reversed = 0, members = 0;
  float pairs = 0;
  #pragma omp parallel for reduction(+:reversed)
  for (int j = 0; j < n; j++)
    for (int k = 4; k > 0; k--) reversed += x[j*6 + k] - x[j*6 + k - 1] + x[j*6 + k + 1];
  for (int j = 0; j < n; j++) {
    members += p[j].x;
    members += p[j].z;
    members += p[j].y;
  }
  for (int j = 0; j < n; j++) pairs = pairs + f[2*j + 1] + f[2*j];
  for (int j = 0; j < n; j++) {
    sums[0] -= x[2*j + 1];
    sums[0] -= x[2*j];
  }
  #pragma omp parallel for
  for (int i = 3; i < 8; i++)
    for (int j = 0; j < n; j++) sums[i] = sums[i] + x[i + 2*j + 1] + x[i + 2*j];
  sums[1] = members;
  sums[2] = pairs;
  return reversed;
}

/* NVIDIA's Vulkan driver folds x == x, and a deep x is not printed as one expression. */
// run: n=301 x=special:n k=random(1,9):n r=poison:n
void deep_nan_test(int n, const double *x, const int *k, int *r) {
  #pragma omp parallel for
  for (int i = 0; i < n; i++) {
    #define STEP(v) (k[(v) % n] + i)
    r[i] = isnan(x[STEP(STEP(STEP(STEP(STEP(STEP(i)))))) % n] * k[i]) != 0;
    #undef STEP
  }
}

/* It also decides how a constant infinity compares. */
// run: n=301 x=special:n y=special:n r=poison:4*n
void finite_sum(int n, const double *x, const double *y, double *r) {
  #pragma omp parallel for
  for (int i = 0; i < n; i++) {
    r[i] = isfinite(x[i] + y[i]) != 0;
    r[n + i] = (i + 1) / (double)(isfinite(x[i] + y[i]) != 0);
    r[2*n + i] = (i + 1) / (double)(i % 3 != 0);
    r[3*n + i] = (x[i] + y[i]) - (x[i] + y[i]);
  }
}

/* Mesa folds a conversion and its inverse, and merges constants that overflow together. */
// run: n=301 x=random(-3e7,3e7):n k=random:n f=random(1e29,3e30):n r=poison:6*n
void round_trips(int n, const double *x, const int *k, const float *f, double *r) {
  #pragma omp parallel for
  for (int i = 0; i < n; i++) {
    const float sum = f[i] + 1, tiny = f[i] * 1e-25f;
    r[i] = x[i] - (int)x[i];
    r[n + i] = (int)(float)(k[i] / 2);
    r[2*n + i] = (float)x[i];
    r[3*n + i] = sum + f[i] * -1.0f;
    r[4*n + i] = f[i] * 1e-25f * 1e-25f;
    r[5*n + i] = tiny * 1e-25f;
  }
}
