/* Every scalar type, with C's promotions and conversions. */
#include <float.h>
#include <limits.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>

typedef unsigned char byte;
typedef double real;
enum colour { RED, GREEN = 5, BLUE };

// args: n=701 a=special:n b=special:n s=special:n u=special:n c=special:n y=poison:8*n
// run:
void promotions(int n, const signed char *a, const byte *b, const short *s,
                const unsigned short *u, const char *c, int *y) {
  #pragma omp parallel for
  for (int i = 0; i < n; i++) {
    y[i] = a[i] * b[i];
    y[n + i] = (b[i] + b[i]) / 2 - u[i];
    y[2*n + i] = ~b[i] >> 1;
    y[3*n + i] = -u[i] / 3;
    y[4*n + i] = (a[i] < b[i]) + 2 * (s[i] == u[i]) + 4 * (c[i] < 0);
    y[5*n + i] = b[i] << 20;
    y[6*n + i] = (byte)(b[i] + 200) + (short)(u[i] * 3) + (signed char)s[i];
    y[7*n + i] = abs(s[i]) % 7 + s[i] % 7 + s[i] / 4 + (s[i] >> 2);
  }
}

// args: a=special:n b=special:n s=special:n k=random(1,7):n
// run: n=5003
// run large skewed: n=200003
void narrow_assignments(int n, int8_t *a, uint8_t *b, int16_t *s, const int *k) {
  #pragma omp parallel for
  for (int i = 0; i < n; i++) {
    uint8_t wrapped = b[i];
    wrapped += 200;
    wrapped >>= 1;
    a[i] /= -k[i];
    b[i] = wrapped--;
    b[i] *= 0.5;
    s[i] *= k[i];
    s[i] ^= (++a[i]) + (wrapped <<= k[i]);
  }
}

// run: n=701 a=special:n u=special:n l=special:n w=special:n y=poison:8*n
void signed_meets_unsigned(int n, const int *a, const unsigned *u, const long long *l,
                           const unsigned long *w, uint64_t *y) {
  #pragma omp parallel for
  for (int i = 0; i < n; i++) {
    y[i] = a[i] + u[i];
    y[n + i] = (a[i] < u[i]) + 2 * (l[i] < u[i]) + 4 * (l[i] < w[i]) + 8 * (u[i] > -1);
    y[2*n + i] = a[i] / (u[i] | 1);
    y[3*n + i] = i & 1 ? a[i] : u[i];
    y[4*n + i] = w[i] * w[i] + (w[i] >> (i & 63)) + w[i] % 1000003;
    y[5*n + i] = (l[i] >> (i & 63)) / 7 + l[i] % 1024;
    y[6*n + i] = u[i] * u[i] + -u[i];
    y[7*n + i] = a[i];
  }
}

// run: n=300 y=poison:6*n
void literals(int n, int64_t *y) {
  #pragma omp parallel for
  for (int i = 0; i < n; i++) {
    y[6*i] = 0xFFFFFFFF + i;
    y[6*i + 1] = 4294967295 + i;
    y[6*i + 2] = INT_MIN + i - (int64_t)UINT_MAX + (1L << 40);
    y[6*i + 3] = INT64_MIN + i;
    y[6*i + 4] = 'a' + '\n' + '\377' + 017 + BLUE * i + (-7 / 2) + (-7 % 2);
    y[6*i + 5] = (sizeof(long) - i) / 2 + sizeof y[0] + sizeof(i + 1.0f) - - -i;
  }
}

/* 64-bit integers must round to float once, not through double. A product by a power of two is
   exact, so it gives the same integer on a device that always fuses. */
// args exact: n=701 l=special:n w=special:n u=special:n d=random(-30000,30000):n
// run: f=poison:4*n e=poison:2*n y=poison:4*n
void conversions(int n, const int64_t *l, const uint64_t *w, const uint32_t *u, const real *d,
                 float *f, double *e, int64_t *y) {
  #pragma omp parallel for
  for (int i = 0; i < n; i++) {
    f[i] = l[i];
    f[n + i] = i & 1 ? w[i] : (1ULL << 60) + (1ULL << 36) + (i & 2);
    f[2*n + i] = u[i];
    f[3*n + i] = d[i];
    e[i] = w[i];
    e[n + i] = (float)d[i] + (double)u[i];
    y[i] = (short)d[i] + (int)(float)d[i];
    y[n + i] = d[i] * 1e14;
    y[2*n + i] = (unsigned)(d[i] * 0x1p15 + 3e9);
    y[3*n + i] = (uint64_t)(d[i] * 0x1p47 + 1.2e19);
  }
}

// args: p=random:n x=special:n k=random(254,258):n q=poison:2*n
// run: n=2501 flip=1
// run: n=9 flip=0
int booleans(int n, bool flip, const bool *p, const float *x, const int *k, _Bool *q) {
  int count = 0;
  #pragma omp parallel for reduction(+:count)
  for (int i = 0; i < n; i++) {
    bool nonzero = x[i];
    bool high = k[i] & 256;
    q[i] = k[i] - 255 + 255 * (p[i] ^ flip);
    q[n + i] = p[i];
    q[n + i] += high;
    count += nonzero + 2 * high + 4 * !x[i] + (~p[i] & 8);
  }
  return count;
}

/* Scalars of every size, in an order that needs padding. */
// args exact: y=poison:11*n n=3
// run: a=-128 d=0.1 b=255 l=-9007199254740993 s=-32768 f=0.1 u=65535 w=-1 t=1 v=4294967295 c=6
// run: a=127 d=-1e300 b=0 l=1 s=1 f=1e-40 u=1 w=2 t=0 v=3 c=0
void scalar_parameters(int8_t a, double d, uint8_t b, int64_t l, int16_t s, float f, uint16_t u,
                       uint64_t w, bool t, uint32_t v, enum colour c, int n, double *y) {
  #pragma omp parallel for
  for (int i = 0; i < n; i++) {
    double *row = y + 11 * i;
    row[0] = a; row[1] = d; row[2] = b; row[3] = l % 1000; row[4] = s; row[5] = f;
    row[6] = u; row[7] = w >> 40; row[8] = t; row[9] = v; row[10] = c == BLUE;
  }
}

// run: a=100 b=100
// run: a=-3 b=1
signed char narrow_result(int a, int b) {
  return a + b;
}

// run: a=5
uint64_t wide_result(unsigned a) {
  return UINT64_MAX - a;
}

/* Constants must reach the device with every bit, and in their own precision. */
// run exact: n=300 x=random:n f=poison:4*n d=poison:3*n
void floating_literals(int n, const float *x, float *f, double *d) {
  #pragma omp parallel for
  for (int i = 0; i < n; i++) {
    f[i] = x[i] * 0.1;
    f[n + i] = x[i] * 0.1f + 1 / 3 + 16777217;
    f[2*n + i] = x[i] * FLT_MIN + 0x1.8p-140f;
    f[3*n + i] = x[i];
    f[3*n + i] += 0.30000000000000004;
    d[i] = x[i] * 0.30000000000000004 + DBL_EPSILON;
    d[n + i] = x[i] / 3 + 1e-3f;
    d[2*n + i] = i & 1 ? -0.0 : DBL_MAX;
  }
}

/* Names that device languages reserve, or that a code generator is likely to use. */
// run: half=900 kernel=3 global=random(-99,99):half local=poison:half
void awkward_names(int half, int kernel, const int *global, int *local) {
  #pragma omp parallel for
  for (int threadIdx = 0; threadIdx < half; threadIdx++) {
    int class = global[threadIdx], new = kernel, float4 = 4, min = 2, barrier = 7, uint = 1;
    int scalars = 5, bindings = 6, b0 = 8, origin0 = 9, i = 10, i_1 = 11, t0 = 12, this = 13;
    {
      int i = class + 1;
      i_1 += i;
    }
    local[threadIdx] = class * new + float4 * min + barrier - uint + scalars * bindings + b0 -
                       origin0 + i * i_1 + t0 * this;
  }
}
