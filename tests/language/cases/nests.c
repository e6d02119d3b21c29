/* Nests of loops, mostly with only the outer one marked. */

// args: a=random:n*m b=poison:n*m+3
// run: n=0 m=5
// run: n=5 m=0
// run: n=37 m=131
// run: n=2 m=3001
// run: n=3001 m=2
// run large resident: n=512 m=1024
void rows_outside(int n, int m, const float *a, float *b) {
  #pragma omp parallel for
  for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++) b[i*m + j] = a[i*m + j] + (i - 2 * j);
}

// args: a=random:n*ld b=poison:n*ld ld=m+3
// run: n=37 m=131
// run: n=1 m=1
// run large: n=700 m=501
void columns_outside(int n, int m, int ld, const double *a, double *b) {
  int i, j;
  #pragma omp parallel for
  for (j = 0; j < m; j++)
    for (i = 0; i < n; i++) b[i*ld + j] = a[i*ld + j] + (i - 2 * j);
}

/* More groups than the second and third dimensions of a CUDA grid hold. */
// run large: n=600011 m=3 y=poison:n*2*(m+1)
void very_tall(int n, int m, int *y) {
  #pragma omp parallel for
  for (int i = 0; i < n; i++)
    for (int k = 0; k < 2; k++)
      for (int j = 0; j < m; j++) y[(i*2 + k) * (m + 1) + j] = i * 8 + k * 4 + j;
}

// args: a=random:n*m b=poison:n*m
// run: n=67 m=45
// run large: n=513 m=1025
void transpose(int n, int m, const int *a, int *b) {
  #pragma omp parallel for collapse(2)
  for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++) b[j*n + i] = a[i*m + j];
}

// args: a=random:p*n*m b=poison:p*n*m
// run: p=7 n=11 m=35
// run: p=40 n=1 m=3
// run large: p=33 n=65 m=130
void three_dimensions_reversed(int p, int n, int m, const float *a, float *b) {
  #pragma omp parallel for
  for (int k = 0; k < m; k++)
    for (int j = n - 1; j >= 0; j--)
      for (int i = 0; i < p; i += 2) b[(i*n + j)*m + k] = a[(i*n + j)*m + k] + (i + 3*j - k);
}

/* Two negative extents have a positive product. */
// args: y=poison:2000
// run: a=3 b=5 c=7 d=11
// run: a=-3 b=-5 c=7 d=11
void four_dimensions(int a, int b, int c, int d, int *y) {
  #pragma omp parallel for collapse(3)
  for (int i = 0; i < a; i++)
    for (int j = 0; j < b; j++)
      for (int k = 0; k < c; k++)
        for (int l = 0; l < d; l++) y[((i*b + j)*c + k)*d + l] = i * 1000 + j * 100 + k * l;
}

// args: a=random:n*n
// run: n=1
// run: n=67
// run large: n=600
void transpose_triangle(int n, float *a) {
  #pragma omp parallel for
  for (int i = 0; i < n; i++)
    for (int j = i + 1; j < n; j++) {
      float t = a[i*n + j];
      a[i*n + j] = a[j*n + i];
      a[j*n + i] = t;
    }
}

/* The array ends where the triangle does, far short of the enclosing square. */
// args: x=random(-99,99):n packed=poison:n*(n+1)/2
// run: n=67
// run large: n=700
void packed_triangle(int n, const int *x, int *packed) {
  #pragma omp parallel for
  for (int i = 0; i < n; i++)
    for (int j = 0; j <= i; j++) packed[i * (i + 1) / 2 + j] = x[i] * x[j] + x[i - j];
}

/* What surrounds the inner loop runs once a row, even if the row is empty. */
// args: a=random(-99,99):n*m count=random(0,9):n
// run: n=37 m=300
// run: n=37 m=0
// run large: n=500 m=700
void imperfect_nest(int n, int m, int *a, int *count) {
  #pragma omp parallel for
  for (int i = 0; i < n; i++) {
    int before = count[i]++;
    for (int j = 0; j < m; j++) a[i*m + j] += before;
    count[i] *= 2;
  }
}

/* Every lane needs the pivot before one of them overwrites it. */
// args: a=random(1,2):n*m
// run: n=9 m=700
// run large: n=300 m=1100
void divide_by_first(int n, int m, double *a) {
  #pragma omp parallel for
  for (int i = 0; i < n; i++) {
    double pivot = a[i*m];
    for (int j = 0; j < m; j++) a[i*m + j] /= pivot;
  }
}

/* The second inner loop reads what other lanes wrote in the first. */
// args: a=random(-99,99):n*m t=poison:n*m b=poison:n*m
// run: n=9 m=700
// run large: n=300 m=1100
void inner_loops_exchange(int n, int m, const int *a, int *t, int *b) {
  #pragma omp parallel for
  for (int i = 0; i < n; i++) {
    for (int j = 0; j < m; j++) t[i*m + j] = a[i*m + j] * 3;
    t[i*m] += t[i*m + m - 1];
    for (int j = 0; j < m; j++) b[i*m + j] = t[i*m + m - 1 - j];
  }
}

/* Inner loops that carry something: through memory both ways, a scalar, and a running index. */
// args: a=random(-99,99):n*m b=random(-99,99):n*m c=poison:n*m
// run: n=37 m=131
// run large: n=300 m=700
void inner_recurrences(int n, int m, int *a, int *b, int *c) {
  #pragma omp parallel for
  for (int i = 0; i < n; i++) {
    for (int j = 1; j < m; j++) a[i*m + j] += a[i*m + j - 1];
    for (int j = 0; j < m - 1; j++) b[i*m + j] = b[i*m + j + 1];
    int running = 0, at = i * m;
    for (int j = 0; j < m; j++) {
      running += b[i*m + j];
      if (running & 1) c[at++] = running;
    }
  }
}

// args: a=random:n*m
// run: n=37 m=131
// run large: n=300 m=700
void column_recurrence(int n, int m, float *a) {
  #pragma omp parallel for
  for (int j = 0; j < m; j++)
    for (int i = n - 2; i >= 0; i--) a[i*m + j] -= a[(i + 1)*m + j];
}

/* The directive vouches for the outer loop only; the inner one has colliding indices. */
// args: bin=random(0,7):n*m count=all(0):n*8 last=poison:n*8
// run: n=37 m=300
// run large: n=300 m=2000
void inner_scatter(int n, int m, const int *bin, int *count, int *last) {
  #pragma omp parallel for
  for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++) {
      count[i*8 + bin[i*m + j]]++;
      last[i*8 + bin[i*m + j]] = j;
    }
}

/* Two inner counters reach one element, or none does. */
// args: a=random(-9,9):n*m b=random(-9,9):m c=all(0):n*2*m d=poison:n
// run: n=19 m=33
void inner_convolution(int n, int m, const int *a, const int *b, int *c, int *d) {
  #pragma omp parallel for
  for (int i = 0; i < n; i++) {
    for (int j = 0; j < m; j++)
      for (int k = 0; k < m; k++) c[i*2*m + j + k] += a[i*m + j] * b[k];
    for (int j = 0; j < m; j++) d[i] = a[i*m + j];
  }
}

// args: x=random:n y=poison:n
// run: n=2501 tile=64
// run large: n=300007 tile=1000
void tiled_by_hand(int n, int tile, const float *x, float *y) {
  #pragma omp parallel for
  for (int start = 0; start < n; start += tile) {
    int end = start + tile < n ? start + tile : n;
    for (int i = start; i < end; i++) y[i] = -x[i];
  }
}

// args exact: a=random:n*p b=random:p*m c=poison:n*m
// run: n=19 m=35 p=23
// run: n=3 m=3 p=0
// run large: n=130 m=257 p=99
void gemm_ijk(int n, int m, int p, const float *a, const float *b, float *c) {
  #pragma omp parallel for
  for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++) {
      float s = 0;
      for (int k = 0; k < p; k++) s += a[i*p + k] * b[k*m + j];
      c[i*m + j] = s;
    }
}

// args exact: beta=0.3 a=random:n*p b=random:p*m c=random:n*m
// run: n=19 m=35 p=23
// run large: n=130 m=257 p=99
// run reorder tol=1e-12: n=19 m=35 p=23
void gemm_ikj(int n, int m, int p, double beta, const double *a, const double *b, double *c) {
  int i, j, k;
  #pragma omp parallel for private(j, k)
  for (i = 0; i < n; i++) {
    for (j = 0; j < m; j++) c[i*m + j] *= beta;
    for (k = 0; k < p; k++)
      for (j = 0; j < m; j++) c[i*m + j] += a[i*p + k] * b[k*m + j];
  }
}

// args: d=random(1,99):n*n
// run: n=23
// run large: n=150
void floyd_warshall(int n, int *d) {
  for (int k = 0; k < n; k++) {
    #pragma omp parallel for
    for (int i = 0; i < n; i++)
      for (int j = 0; j < n; j++)
        if (d[i*n + k] + d[k*n + j] < d[i*n + j]) d[i*n + j] = d[i*n + k] + d[k*n + j];
  }
}

/* Each launch is smaller than the last, and reads the array that it writes. */
// args exact: a=random(1,2):n*n
// run: n=23
// run large resident: n=150
void lu_factorise(int n, double *a) {
  for (int k = 0; k < n; k++) {
    #pragma omp parallel for
    for (int i = k + 1; i < n; i++) {
      a[i*n + k] /= a[k*n + k];
      for (int j = k + 1; j < n; j++) a[i*n + j] -= a[i*n + k] * a[k*n + j];
    }
  }
}

// run: n=23 score=random(-9,9):n*n
void wavefront(int n, int *score) {
  for (int d = 2; d <= 2 * n - 2; d++) {
    int lo = d - n + 1 > 1 ? d - n + 1 : 1, hi = d - 1 < n - 1 ? d - 1 : n - 1;
    #pragma omp parallel for
    for (int i = lo; i <= hi; i++) {
      int j = d - i, up = score[(i - 1)*n + j], left = score[i*n + j - 1];
      score[i*n + j] += up > left ? up : left;
    }
  }
}

// args: n=37 a=random:n*n
// run: parts=0
// run: parts=3
void guarded_inner_count(int n, int parts, int *a) {
  #pragma omp parallel for
  for (int i = 0; i < n; i++)
    if (parts != 0)
      for (int j = 0; j < n / parts; j++) a[i*n + j] = j;
}

/* Pointers and indices that step with the inner loops, whose ends are read afterwards. */
// args: rgb=random:3*n*m*2 grey=poison:n*m*2+n ends=poison:n
// run: n=13 m=101
// explain: 'x'
// run: n=5 m=0
void running_indices(int n, int m, const unsigned char *rgb, unsigned char *grey, int *ends) {
  #pragma omp parallel for
  for (int y = 0; y < n; y++) {
    unsigned char *to = grey + y * (2*m + 1);
    int k = 6*m * (y + 1);
    for (int half = 0; half < 2; half++)
      for (int x = 0; x < m; x++) { k -= 3; *to++ = (rgb[k] + rgb[k + 2]) / 2; }
    *to = 7;
    ends[y] = k;
  }
}

// args: n=37 m=70 b=poison:n*m
// run: a=random:n*m
// run: a=random:n*m-1
// refuse: short
void tile_with_two_bounds(int n, int m, const float *a, float *b) {
  #pragma omp parallel for
  for (int first = 0; first < m; first += 16)
    for (int i = 0; i < n; i++)
      for (int j = first; j < first + 16 && j < m; j++) b[j*n + i] = a[i*m + j];
}

/* SIMD instructions would keep this dependence, and lanes would not. */
// run: n=13 m=301 row=permutation:n a=random:n*m
// explain: serial depend
void shift_rows_chosen_by_data(int n, int m, const int *row, float *a) {
  #pragma omp parallel for
  for (int i = 0; i < n; i++) {
    #pragma omp simd
    for (int j = 0; j < m - 1; j++) a[row[i]*m + j] = a[row[i]*m + j + 1];
  }
}
