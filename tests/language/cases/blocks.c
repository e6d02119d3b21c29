/* Nests that a CPU cuts into blocks. Sizes leave part of a block, of a register tile and of a
   stretch of the depth. */
#include <math.h>

// args exact: a=random:n*p b=random:p*m c=poison:n*m
// run cpu: n=71 m=603 p=301
// run cpu skewed: n=523 m=13 p=40
// run cpu resident: n=5 m=131 p=512
void plain_product(int n, int m, int p, const float *a, const float *b, float *c) {
  #pragma omp parallel for
  for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++) {
      float sum = 0;
      for (int k = 0; k < p; k++)
        sum += a[i*p + k] * b[k*m + j];
      c[i*m + j] = sum;
    }
}

/* Both operands are read across their rows, in batches, and the result is updated in place. */
// run cpu exact: s=3 n=37 m=45 p=263 a=random:s*n*p b=random:s*p*m w=random:p c=random:s*n*m
void batched_transposed_product(int s, int n, int m, int p, const double *a, const double *b,
                                const double *w, double *c) {
  #pragma omp parallel for collapse(3)
  for (int t = 0; t < s; t++)
    for (int i = 0; i < n; i++)
      for (int j = 0; j < m; j++)
        for (int k = 0; k < p; k++)
          c[(t*n + i)*m + j] += w[k] * a[(t*p + k)*n + i] * b[(t*m + j)*p + k];
}

// run cpu exact: n=211 p=259 a=random:n*p c=random:n*n
void guarded_rank_update(int n, int p, const double *a, double *c) {
  #pragma omp parallel for
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      if (j <= i) {
        double before = c[i*n + j], sum = 0;
        for (int k = 0; k < p; k++)
          sum += a[i*p + k] * a[j*p + k];
        c[i*n + j] = 0.5 * before + sum;
      }
}

// run cpu: n=77 p=300 a=random(0,999):n*p b=random(0,255):p*n d=poison:n*n via=poison:n*n
long min_plus_with_witness(int n, int p, const int *a, const unsigned char *b, int *d, short *via) {
  long total = 0;
  #pragma omp parallel for reduction(+:total)
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) {
      int least = 1 << 30, best = -1;
      for (int k = 0; k < p; k++) {
        int length = a[i*p + k] + b[k*n + j];
        if (length < least && k != i) {
          least = length;
          best = k;
        }
      }
      d[i*n + j] = least;
      via[i*n + j] = best;
      total += least;
    }
  return total;
}

// args: a=random:n*m b=poison:n*m
// run cpu: n=203 m=317
// run cpu skewed: n=25 m=1031
// run cpu resident: n=2101 m=2103
void transposed_copy(int n, int m, const double *a, double *b) {
  #pragma omp parallel for
  for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++)
      b[(long)j*n + i] = a[(long)i*m + j];
}

// run cpu: s=2 n=301 a=random:s*n*n b=random:s*n*n
int count_asymmetries(int s, int n, const unsigned char *a, short *b) {
  int count = 0;
  #pragma omp parallel for collapse(2) reduction(+:count)
  for (int t = 0; t < s; t++)
    for (int i = 0; i < n; i++)
      for (int j = 0; j < n; j++) {
        count += a[(t*n + i)*n + j] > a[(t*n + j)*n + i];
        if (j > 0)
          b[(t*n + i)*n + j] = a[(t*n + j - 1)*n + i];
      }
  return count;
}

/* Short strips, whose sums stay in registers. Tests of the borders are left to the edges. */
// args exact: in=random:h*w mask=random:(2*r+1)*(2*r+1) out=poison:h*w
// run cpu: h=5 w=141 r=2
// run cpu: h=3 w=70 r=40
void bordered_convolution(int h, int w, int r, const float *in, const float *mask, float *out) {
  #pragma omp parallel for
  for (int y = 0; y < h; y++)
    for (int x = 0; x < w; x++) {
      float sum = 0;
      for (int i = -r; i <= r; i++)
        for (int j = -r; j <= r; j++)
          if (y + i >= 0 && y + i < h && x + j >= 0 && x + j < w)
            sum += mask[(i + r)*(2*r + 1) + j + r] * in[(y + i)*w + x + j];
      out[y*w + x] = sum;
    }
}

/* Where the arrays outgrow the cache, stores bypass it, although no row starts a line. */
// args exact resident: a=random:h*w sum=poison:2*h*w sign=poison:h*w
// run cpu: h=1801 w=1803
// run cpu: h=1801 w=1808
void streamed_stencil(int h, int w, const double *a, double *sum, signed char *sign) {
  #pragma omp parallel for
  for (int y = 0; y < h; y++)
    for (int x = 1; x < w; x++) {
      double here = a[y*w + x], east = a[y*w + (x < w - 1 ? x + 1 : x)];
      sign[y*w + x] = here > east;
      sum[2*y*w + x] = here + east;
      sum[(2*y + 1)*w + x] = here - east;
    }
}

// args: a=random(-99,99):n b=poison:n
// run cpu: n=1 far=0
// run cpu: n=2 far=1
// run cpu: n=301 far=-9223372036854775807
// run cpu: n=301 far=9223372036854775807
// run cpu: n=200003 far=77
long edges_of_every_kind(long n, long far, const int *a, int *b) {
  long total = 0;
  #pragma omp parallel for reduction(+:total)
  for (long i = 0; i < n; i++) {
    unsigned long u = i;
    int sum = a[(i + 1) % n] + 2 * a[(i - 1 + n) % n] + 3 * a[i == 0 ? n - 1 : i - 1];
    if (u - 3 < (unsigned long)n)
      sum += 5 * a[u - 3];
    if (i - 5 > far)
      sum -= a[n - 1 - i < 2 ? i : i + 2];
    b[i] = sum;
    total += sum;
  }
  return total;
}

/* Each strip gathers its points once, for all the centres. */
// args exact: x=random:n*d centres=random:c*d nearest=poison:n sums=all(0):c*d
// run cpu: n=203 d=7 c=9
// run cpu: n=1003 d=128 c=5
// run cpu: n=203 d=129 c=5
void nearest_centres(int n, int d, int c, const float *x, const float *centres, int *nearest,
                     int *sums) {
  #pragma omp parallel for reduction(+:sums[:c*d])
  for (int i = 0; i < n; i++) {
    float least = INFINITY;
    int best = 0;
    for (int k = 0; k < c; k++) {
      float distance = 0;
      for (int f = 0; f < d; f++)
        distance += (x[i*d + f] - centres[k*d + f]) * (x[i*d + f] - centres[k*d + f]);
      if (distance < least) {
        least = distance;
        best = k;
      }
    }
    nearest[i] = best;
    for (int f = 0; f < d; f++)
      sums[best*d + f] += (int)(100 * x[i*d + f]);
  }
}

/* SIMD computes the terms, and they are then added in order. */
// args: n=23 start=sorted(0,4000):n+1 other=random(0,22):4000 x=random:n force=poison:n
// run cpu exact:
// run cpu reorder tol=1e-12:
int costly_terms(int n, const int *start, const int *other, const double *x, double *force) {
  int pairs = 0;
  #pragma omp parallel for reduction(+:pairs)
  for (int i = 0; i < n; i++) {
    double pull = -0.0, damping = 1;
    for (int k = start[i]; k < start[i + 1]; k++) {
      double d = x[other[k]] - x[i];
      if (d > -0.5) {
        pull -= d / sqrt(d * d + 0.01);
        damping *= 1 - 0.001 / (2 + d);
        pairs++;
      }
    }
    force[i] = pull * damping;
  }
  return pairs;
}

/* Lanes that have left a loop wait for the others. */
// args exact: x=random(-2,2):n steps=poison:n root=poison:n
// run cpu: n=211 limit=40
// run cpu: n=70 limit=0
long loops_that_end_apart(int n, int limit, const double *x, int *steps, double *root) {
  long total = 0;
  #pragma omp parallel for reduction(+:total)
  for (int i = 0; i < n; i++) {
    double c = x[i], z = 0, guess = 1;
    int taken = 0, k;
    while (taken < limit && z * z <= 4) {
      z = z * z + c;
      if (++taken > 9 && z > 1)
        break;
      total += 3;
    }
    for (k = 0; k < limit; k++) {
      if (fabs(guess * guess - fabs(c)) < 1e-9)
        break;
      guess = 0.5 * (guess + fabs(c) / guess);
    }
    steps[i] = 100 * taken + k;
    root[i] = guess;
  }
  return total;
}

// run cpu tol=1e-14: n=1201 x=special:n r=poison:8*n
void vector_libm_special_values(int n, const double *x, double *r) {
  #pragma omp parallel for
  for (int i = 0; i < n; i++) {
    r[i] = x[i] > 0 ? erfc(x[i]) : erf(x[i]);
    r[n + i] = tanh(x[i]);
    r[2*n + i] = log1p(x[i]);
    r[3*n + i] = asin(x[i]);
    r[4*n + i] = atan2(x[i], x[n - 1 - i]);
    r[5*n + i] = hypot(x[i], x[n - 1 - i]);
    r[6*n + i] = fdim(x[i], x[n - 1 - i]);
    r[7*n + i] = round(x[i] * 3) + round(i == 7 ? 0.49999999999999994 : x[i]);
  }
}
