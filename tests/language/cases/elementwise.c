/* One-dimensional loops: widths, strides, tails, and elements that must stay as they were. */
#include <stddef.h>
#include <stdint.h>

// args tol=1e-6: a=2.5 x=random:n y=random:n+3
// run: n=0
// run: n=1
// run: n=2503
// run skewed: n=2503 a=-0.75
// run large resident: n=1000003
void saxpy(int n, float a, const float *x, float *y) {
  #pragma omp parallel for
  for (int i = 0; i < n; i++) y[i] = a * x[i] + y[i];
}

/* Values that stayed the same for several calls, and then change. */
// args: x=random(-99,99):n y=poison:n+5
// run: n=1024 k=1
// run: n=1024 k=1
// run: n=1024 k=1
// run: n=1024 k=0
// run: n=1027 k=3
// run: n=3 k=-1
void changing_arguments(int n, int k, const int *x, int *y) {
  #pragma omp parallel for
  for (int i = 0; i < n; i++) y[i] = x[i] * k + n;
}

// args: b=random:n s=random:n f=whole(-99,99):n d=poison:n c=poison:n+17
// run: n=4999
// run skewed resident: n=37
// run large: n=300007
void mixed_widths(size_t n, const uint8_t *b, const int16_t *s, const float *f, double *d,
                  int8_t *c) {
  #pragma omp parallel for
  for (size_t i = 0; i < n; i++) {
    d[i] = b[i] * s[i] + (double)f[i];
    c[i] = (int8_t)(s[i] >> 8) ^ b[i];
  }
}

// args: rgb=random:3*n grey=poison:n+9
// run: n=5003
// run skewed: n=21
// run large: n=640*481
void rgb_to_grey(int n, const unsigned char *rgb, unsigned char *grey) {
  #pragma omp parallel for
  for (int i = 0; i < n; i++)
    grey[i] = (77 * rgb[3*i] + 150 * rgb[3*i + 1] + 29 * rgb[3*i + 2]) >> 8;
}

/* Alpha is never written, so a wide store would be wrong. */
// args: rgba=random:4*n
// run: n=3001
// run large: n=200003
void swap_channels_keep_alpha(int n, uint8_t *rgba) {
  #pragma omp parallel for
  for (int i = 0; i < n; i++) {
    uint8_t red = rgba[4*i];
    rgba[4*i] = rgba[4*i + 2];
    for (int c = 1; c < 2; c++) rgba[4*i + c] = 255 - rgba[4*i + c];
    rgba[4*i + 2] = red;
  }
}

// args: x=random:(n-1)*incx+1 y=poison:(n-1)*incy+1
// run: n=1501 incx=1 incy=1
// run: n=1501 incx=3 incy=2
// run: n=1501 incx=0 incy=1
// run large resident: n=100003 incx=2 incy=5
void strided_copy(int n, const double *x, int incx, double *y, int incy) {
  #pragma omp parallel for
  for (int i = 0; i < n; i++) y[i * incy] = x[i * incx];
}

/* Each array is misaligned in its own way, and only a window of each is touched. */
// args: x=random(-999,999):hi+3 y=poison:hi+7
// run: lo=1 hi=2600
// run: lo=1030 hi=1033
// run: lo=9 hi=4
// run large: lo=70001 hi=300001
void shifted_window(int lo, int hi, const int *x, int *y) {
  #pragma omp parallel for
  for (int i = lo; i < hi; i++) y[i + 2] = x[i - 1] - x[i + 3];
}

// args: x=random:n y=poison:n
// run: n=2501
// run large: n=262144
void reverse(int n, const short *x, short *y) {
  #pragma omp parallel for
  for (int i = 0; i < n; i++) y[n - 1 - i] = x[i];
}

// args: x=random:n y=poison:n
// run: n=2501
// run large resident: n=300007
void conditional_store(int n, const float *x, float *y) {
  #pragma omp parallel for
  for (int i = 0; i < n; i++)
    if (x[i] > 0.25f) y[i] = x[i];
}

/* Neither the load nor the division may happen where its guard is false. */
// args: x=random(-999,999):m d=random(-2,2):n y=poison:n
// run: n=2501 m=7
// run: n=100 m=0
// run large: n=300007 m=1001
void guarded_load_and_division(int n, int m, const int *x, const int *d, int *y) {
  #pragma omp parallel for
  for (int i = 0; i < n; i++) {
    int v = i < m ? x[i] : i;
    y[i] = d[i] != 0 && v % d[i] == 0 ? v / d[i] : -1;
  }
}

/* Invariant, but not safe to hoist out of a loop with no trips or a false condition. */
// args: y=poison:n
// run: n=0 d=0 scale=random:0
// run: n=50 d=0 scale=random:0
// run: n=1501 d=7 scale=random(1,9):1
void invariant_traps(int n, int d, const int *scale, int *y) {
  #pragma omp parallel for
  for (int i = 0; i < n; i++) {
    if (d) y[i] = i * scale[0] + 1000 / d;
    else y[i] = 0;
  }
}

/* A load after a store sees it, whichever branch stored. */
// args: x=random(-99,99):n y=random(-99,99):n z=poison:n
// run: n=2501
// run large: n=300007
void load_after_store(int n, int *x, int *y, int *z) {
  #pragma omp parallel for
  for (int i = 0; i < n; i++) {
    int old = y[i];
    z[i] = 1;
    if (x[i] & 1) y[i] = x[i]++;
    z[i] += y[i] * 3 + old;
    x[i] -= z[i];
  }
}

// args: x=random:n index=permutation:n table=random:256 key=random:n y=poison:n+3
// run: n=2501
// explain: trusted
// run large resident: n=300007
void gather_and_scatter(int n, const float *x, const int *index, const float *table,
                        const uint8_t *key, float *y) {
  #pragma omp parallel for
  for (int i = 0; i < n; i++) y[index[i]] = x[index[n - 1 - i]] + table[key[i]];
}

// args: x=random(-999,999):n half=random(-999,999):n/2+1 y=poison:n
// run: n=2501 shift=17
// run large: n=300007 shift=300000
void modular_indices(int n, int shift, const int *x, const int *half, int *y) {
  #pragma omp parallel for
  for (int i = 0; i < n; i++) y[i] = x[(i + shift) % n] + half[i / 2] - x[i & ~3];
}

/* The index wraps in its own type before it is used. */
// args: x=random:256 y=poison:n
// run: n=1500
void narrowed_index(unsigned n, const float *x, float *y) {
  #pragma omp parallel for
  for (unsigned i = 0; i < n; i++) y[i] = x[(uint8_t)(i + 250)] - x[(i - 5u) % 256u];
}

// args: x=random:n
// run: n=2501
// run large: n=300008
void reverse_in_place(int n, double *x) {
  #pragma omp parallel for
  for (int i = 0; i < n / 2; i++) {
    double t = x[i];
    x[i] = x[n - 1 - i];
    x[n - 1 - i] = t;
  }
}

// run huge: n=2147483648+1003 y=poison:n+5
void trips_past_31_bits(int64_t n, uint8_t *y) {
  #pragma omp parallel for
  for (int64_t i = 0; i < n; i++) y[i] = (uint8_t)(i + (i >> 13) + (i >> 31));
}

/* Both counters fit 32 bits; the offset does not. */
// args: y=poison:(rows-1)*pitch+columns
// run: rows=5 columns=301 pitch=400
// run huge: rows=5 columns=301 pitch=536870912+7
void offsets_past_31_bits(int rows, int columns, size_t pitch, uint8_t *y) {
  #pragma omp parallel for
  for (int i = 0; i < rows; i++)
    for (int j = 0; j < columns; j++) y[i * pitch + j] += i + j + 1;
}

// run: n=70 m=90
// run huge: n=65537 m=65539
uint64_t range_past_32_bits(int n, int m) {
  uint64_t s = 0;
  #pragma omp parallel for collapse(2) reduction(+:s)
  for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++) s += i ^ j;
  return s;
}
