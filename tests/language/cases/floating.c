/* The floating-point modes, special values and libm. */
#include <math.h>
#include <stdlib.h>

// args exact: x=special:n y=special:n z=random:n r=poison:6*n
// run: n=2501
// run large: n=100003
void exact_f32(int n, const float *x, const float *y, const float *z, float *r) {
  #pragma omp parallel for
  for (int i = 0; i < n; i++) {
    r[i] = x[i] * y[i] + z[i];
    r[n + i] = x[i] / y[i];
    r[2*n + i] = sqrtf(x[i]);
    r[3*n + i] = x[i] / 3.0f;
    r[4*n + i] = (z[i] + 1e4f) - 1e4f;
    r[5*n + i] = 1.0f / sqrtf(y[i]);
  }
}

// args exact: x=special:n y=special:n z=random:n r=poison:4*n
// run: n=2501
void exact_f64(int n, const double *x, const double *y, const double *z, double *r) {
  #pragma omp parallel for
  for (int i = 0; i < n; i++) {
    r[i] = z[i] - x[i] * y[i];
    r[n + i] = x[i] / y[i];
    r[2*n + i] = sqrt(x[i]);
    r[3*n + i] = fma(z[i], z[i], -(z[i] * z[i]));
  }
}

/* Identities that hold for real numbers only. No mode may use them. */
// args: n=1201 x=special:n y=special:n r=poison:8*n flags=poison:n
// run fused:
// run reorder:
void no_fast_math(int n, const float *x, const float *y, float *r, int *flags) {
  #pragma omp parallel for
  for (int i = 0; i < n; i++) {
    float a = x[i], b = y[i];
    r[i] = a * 0.0f;
    r[n + i] = a + 0.0f;
    r[2*n + i] = a - a;
    r[3*n + i] = 0.0f - a;
    r[4*n + i] = a < b ? a : b;
    r[5*n + i] = a > b ? a : b;
    r[6*n + i] = a * 0.5f;
    r[7*n + i] = i % 3 == 0 ? NAN : i % 3 == 1 ? -INFINITY : -a;
    flags[i] = (a != a) | !(a < b) << 1 | (a >= b) << 2 | (a == b) << 3 | !!isnan(a) << 4 |
               !!isinf(a) << 5 | !!isfinite(b) << 6 | !!signbit(a) << 7;
  }
}

/* Fusing is all that the default mode adds: these sums keep their order. */
// run fused: n=1501 x=random:n y=random(1000,90000):n r=poison:n
void fused_keeps_order(int n, const float *x, const float *y, float *r) {
  #pragma omp parallel for
  for (int i = 0; i < n; i++) r[i] = ((x[i] + y[i]) - y[i]) + (x[i] + 0.1f + 0.2f);
}

// run exact: n=1201 x=special:n y=random(-9,9):n r=poison:10*n
void rounding_functions(int n, const double *x, const float *y, double *r) {
  #pragma omp parallel for
  for (int i = 0; i < n; i++) {
    double tie = (i - 600) * 0.5;
    r[i] = floor(x[i]);
    r[n + i] = ceilf(y[i]) + truncf(y[i] * 3);
    r[2*n + i] = round(tie);
    r[3*n + i] = rint(tie);
    r[4*n + i] = fabs(x[i]);
    r[5*n + i] = copysign(y[i], x[i]);
    r[6*n + i] = fmin(x[i], y[i]);
    r[7*n + i] = fmaxf(y[i], i & 1 ? NAN : 2);
    r[8*n + i] = fmod(tie, y[i]);
    r[9*n + i] = ldexp(y[i], i % 40 - 20) + labs(600L - i);
  }
}

// args tol=4e-6: x=random(-3,3):n p=random(0.01,9):n r=poison:8*n
// run: n=701
// run large: n=100003
void libm_f32(int n, const float *x, const float *p, float *r) {
  #pragma omp parallel for
  for (int i = 0; i < n; i++) {
    r[i] = expf(x[i]);
    r[n + i] = logf(p[i]);
    r[2*n + i] = sinf(x[i] * 100);
    r[3*n + i] = cosf(x[i] * 100);
    r[4*n + i] = powf(p[i], x[i]);
    r[5*n + i] = tanhf(x[i]);
    r[6*n + i] = atan2f(x[i], p[i] - 4);
    r[7*n + i] = erff(x[i]);
  }
}

#ifdef ORACLE
#define rsqrtf(x) (1 / sqrtf(x))
#endif

/* Only the first argument is sure to be a normal number, which lets a GPU take a shorter way. */
// run tol=1e-6 tiny: n=701 x=random(-3,3)+nan+inf+tiny:n r=poison:3*n
void inverse_roots(int n, const float *x, float *r) {
  #pragma omp parallel for
  for (int i = 0; i < n; i++) {
    r[i] = rsqrtf(x[i] * x[i] + 1e-3f);
    r[n + i] = rsqrtf(x[i] * x[i] + 1e-40f);
    r[2*n + i] = rsqrtf(x[i]);
  }
}

/* Arguments convert to double, as C says, although device languages overload these names. */
// run tol=1e-14: n=701 x=random(-3,3):n p=random(0.01,9):n r=poison:10*n
void libm_f64(int n, const float *x, const double *p, double *r) {
  #pragma omp parallel for
  for (int i = 0; i < n; i++) {
    r[i] = exp(x[i]);
    r[n + i] = log(p[i]) + log10(i + 1);
    r[2*n + i] = sin(x[i]) + cos(x[i]);
    r[3*n + i] = pow(x[i], 3) + pow(2, i % 5);
    r[4*n + i] = sqrt(i) * M_PI;
    r[5*n + i] = hypot(x[i], p[i]);
    r[6*n + i] = cbrt(x[i]);
    r[7*n + i] = acos(x[i] / 4) + atan(p[i]);
    r[8*n + i] = log1p(p[i]) + expm1(x[i]);
    r[9*n + i] = tan(x[i] / 2);
  }
}

// run tol=4e-6: n=1201 x=special:n r=poison:4*n
void libm_special_values(int n, const float *x, float *r) {
  #pragma omp parallel for
  for (int i = 0; i < n; i++) {
    r[i] = expf(x[i]);
    r[n + i] = logf(x[i]);
    r[2*n + i] = sinf(x[i]);
    r[3*n + i] = powf(x[i], 0.5f);
  }
}

/* Sequential code rounds to float after every operation too. */
// run exact: a=0.1 b=3.3 n=70 y=poison:n
float sequential_arithmetic(float a, float b, int n, float *y) {
  float c = a * b + a / b;
  c += sqrtf(b) * 1e-3;
  #pragma omp parallel for
  for (int i = 0; i < n; i++) y[i] = c * i + a * b;
  return c * c - a;
}
