// Nests that interchange, fusion, distribution or squaring would widen, and those they would break.

// args exact: alpha=1.5 beta=0.3 c=random:ni*nj a=random:ni*nk b=random:nk*nj
// run: ni=3 nj=67 nk=9
// run: ni=3 nj=67 nk=0
// run: ni=3 nj=17 nk=17 a=@c
void scale_then_add(int ni, int nj, int nk, double alpha, double beta, double* c, const double* a,
                    const double* b) {
  int i, j, k;
#pragma omp parallel for private(j, k)
  for (i = 0; i < ni; i++) {
    for (j = 0; j < nj; j++)
      c[i * nj + j] *= beta;
    for (k = 0; k < nk; k++) {
      const double factor = alpha * a[i * nk + k];
      for (j = 0; j < nj; j++)
        c[i * nj + j] += factor * b[k * nj + j];
    }
  }
}

// args exact: c=random:n*n a=random:n*m
// run: n=37 m=11
void lower_update(int n, int m, float c[n][n], const float a[n][m]) {
#pragma omp parallel for
  for (int i = 0; i < n; i++) {
    for (int j = 0; j <= i; j++)
      c[i][j] *= 0.75f;
    for (int k = 0; k < m; k++)
      for (int j = 0; j <= i; j++)
        c[i][j] += a[i][k] * a[j][k];
  }
}

// args exact: cov=poison:m*m data=random:n*m
// run: m=35 n=13 skip=0
// run: m=35 n=13 skip=1
void mirrored(int m, int n, int skip, double cov[m][m], const double data[n][m]) {
#pragma omp parallel for
  for (int i = 0; i < m; i++)
    for (int j = i + skip; j < m; j++) {
      cov[i][j] = 0;
      for (int k = 0; k < n; k++)
        cov[i][j] += data[k][i] * data[k][j];
      cov[j][i] = cov[i][j];
    }
}

// run: n=19 out=poison:n*n*n x=random:n
void tetrahedron(int n, unsigned* out, const unsigned* x) {
#pragma omp parallel for
  for (int i = 0; i < n; i++)
    for (int j = i - 1; j >= 0; j--)
      for (int k = j; k < n; k++)
        out[(i * n + j) * n + k] = x[i] * x[j] + x[k];
}

// The second product needs whole rows of the first, so their loops must not fuse.
// run exact: m=3 n=21 t=poison:m*n d=random:m*n a=random:m*n b=random:n*n
void two_products(int m, int n, float* t, float* d, const float* a, const float* b) {
#pragma omp parallel for
  for (int i = 0; i < m; i++) {
    for (int j = 0; j < n; j++)
      t[i * n + j] = 0;
    for (int k = 0; k < n; k++)
      for (int j = 0; j < n; j++)
        t[i * n + j] += a[i * n + k] * b[k * n + j];
    for (int j = 0; j < n; j++)
      d[i * n + j] *= 0.5f;
    for (int k = 0; k < n; k++)
      for (int j = 0; j < n; j++)
        d[i * n + j] += t[i * n + k] * b[k * n + j];
  }
}

// args: a=whole(-4,4):m*n x=whole(-4,4):n y=whole(-4,4):n
// run: m=41 n=300
// run: m=41 n=0
void normal_product(int m, int n, const double* a, const double* x, double* y) {
#pragma omp parallel for reduction(+ : y[:n])
  for (int i = 0; i < m; i++) {
    double t = 0;
    for (int j = 0; j < n; j++)
      t += a[i * n + j] * x[j];
    for (int j = 0; j < n; j++)
      y[j] += a[i * n + j] * t;
  }
}

// args: a=whole(-4,4):m*n p=whole(-4,4):n r=whole(-4,4):m s=whole(-4,4):n q=poison:m
// run: m=29 n=270
float both_products(int m, int n, const float* a, const float* p, const float* r, float* s,
                    float* q) {
  float total = 1;
#pragma omp parallel for reduction(+ : total)
  for (int i = 0; i < m; i++) {
    q[i] = 0;
    for (int j = 0; j < n; j++) {
#pragma omp atomic
      s[j] += r[i] * a[i * n + j];
      q[i] += a[i * n + j] * p[j];
    }
    total += q[i];
  }
  return total;
}

// The edge reads what the rest then overwrites, and the second sweep reads its neighbours.
// args exact: e=random:m*n h=random:m*n
// run large: m=3 n=70001
void sweeps(int m, int n, float* e, float* h) {
#pragma omp parallel for
  for (int i = 0; i < m; i++) {
    e[i * n] = e[i * n + n - 1];
    for (int j = 1; j < n; j++)
      e[i * n + j] -= h[i * n + j] - h[i * n + j - 1];
    for (int j = 1; j < n; j++)
      h[i * n + j] -= e[i * n + j] - e[i * n + j - 1];
  }
}

// The later loop needs an element as it was before the earlier one.
// run large exact: m=3 n=70001 a=random:m*n b=poison:m*n
void saved_first(int m, int n, float* a, float* b) {
#pragma omp parallel for
  for (int i = 0; i < m; i++) {
    const float first = a[i * n];
    for (int j = 0; j < n; j++)
      a[i * n + j] += 1;
    for (int j = 0; j < n - 1; j++)
      b[i * n + j] = first * a[i * n + j + 1];
  }
}

// Interchange keeps a straight recurrence, and would break a slanted one.
// args: a=random:l*m*n
// run: l=3 m=9 n=40 slant=0
// run: l=3 m=9 n=40 slant=1
void recurrence(int l, int m, int n, int slant, unsigned a[l][m][n]) {
#pragma omp parallel for
  for (int i = 0; i < l; i++)
    for (int k = 1; k < m; k++)
      for (int j = 1; j < n - 1; j++)
        a[i][k][j] += 3 * a[i][k - 1][j] + a[i][k - 1][j + slant];
}

// Whether the runs that one trip of the middle loop stores overlap shows only in the numbers.
// args: out=random:m*n*runs x=random:m*n
// run: m=3 n=40 runs=6 step=n
// run: m=3 n=40 runs=6 step=1
void repeated_runs(int m, int n, int runs, int step, unsigned* out, const unsigned* x) {
#pragma omp parallel for
  for (int i = 0; i < m; i++)
    for (int r = 0; r < 2; r++)
      for (int k = 0; k < runs; k++)
        for (int j = 0; j < n; j++)
          out[i * n * runs + k * step + j] = 3 * out[i * n * runs + k * step + j] + x[i * n + j] + r;
}

// args exact: out=random:filters*n w=random:filters*channels*taps x=random:channels*(n+taps)
// run: filters=3 channels=4 taps=5 n=45
// run: filters=3 channels=4 taps=0 n=45 out=random:1
void convolve_channels(int filters, int channels, int taps, int n, float* out, const float* w,
                       const float* x) {
#pragma omp parallel for
  for (int f = 0; f < filters; f++)
    for (int c = 0; c < channels; c++)
      for (int k = 0; k < taps; k++)
        for (int j = 0; j < n; j++)
          out[f * n + j] += w[(f * channels + c) * taps + k] * x[c * (n + taps) + j + k];
}

// args: c=random:m*n b=random:n*n
// run: m=3 n=21
// run: m=3 n=0
unsigned outlives(int m, int n, unsigned* c, const unsigned* b) {
  unsigned last = 7;
  int j = -1;
#pragma omp parallel for lastprivate(last, j)
  for (int i = 0; i < m; i++) {
    for (j = 0; j < n; j++)
      c[i * n + j] = j;
    for (int k = 0; k < n; k++)
      for (j = 0; j < n; j++)
        last = c[i * n + j] += b[k * n + j];
  }
  return last + j;
}

// run: m=3 n=21 c=random:m*n-1 b=random:n*n
// refuse: 'c' is too short
void too_short(int m, int n, unsigned* c, const unsigned* b) {
#pragma omp parallel for
  for (int i = 0; i < m; i++)
    for (int k = 0; k < n; k++)
      for (int j = 0; j < n; j++)
        c[i * n + j] += b[k * n + j];
}

// The element at the pivot changes midway along its row, so earlier trips see another value.
// args: a=random:m*n b=random:n
// run: m=5 n=72 p=29
// run: m=5 n=72 p=0
void through_pivot(int m, int n, int p, unsigned* a, const unsigned* b) {
#pragma omp parallel for
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++)
      if (a[i * n + p] + b[j] < a[i * n + j] || j == p)
        a[i * n + j] = 3 * a[i * n + p] + b[j];
}

// One analysis serves the later steps, but each touches only its own rows.
// args: x=random:steps*n out=poison:(steps+2)*n
// run: steps=12 n=32
// run resident: steps=12 n=32
void step_rows(int steps, int n, const unsigned* x, unsigned* out) {
  for (int t = 0; t < steps; t++) {
#pragma omp parallel for
    for (int j = 0; j < n; j++)
      out[(t + 1) * n + j] = x[(steps - 1 - t) * n + j] + t;
    out[(t + 2) * n] += out[(t + 1) * n + 1];
  }
}

// The last steps bring the two ranges together, and then depend on the order.
// run: n=16 x=random:3*n
void approaching(int n, unsigned* x) {
  for (int gap = 2 * n; gap > 0; gap--) {
#pragma acc kernels
    for (int j = 0; j < n; j++)
      x[j + gap] += x[j];
  }
}
