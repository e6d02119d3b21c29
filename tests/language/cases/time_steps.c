/* Time loops whose steps are fused. tests/random has many more, so most here stay on the CPU.
 * Other devices may prefer one step a pass, so only calls on the CPU expect "fused into".
 * Calls are `racy` where a pass may store a boundary cell's own value while others read it. */
#include <string.h>

#define SWAP(a, b) { float *spare = a; a = b; b = spare; }

/* The two arrays hold different boundary values, which every other step reads. */
// args exact racy: w=0.23 u=random:n*m v=random:n*m
// run cpu: n=33 m=47 steps=2
// run cpu skewed: n=33 m=47 steps=401
// explain: stencil into
// run large resident: n=1024 m=1056 steps=9
// explain: 2-D stencil
// run large cpu skewed: n=1031 m=1021 steps=10
// explain: stencil into
// run: n=33 m=47 steps=9
// explain: 2-D stencil
void swapped(int n, int m, int steps, float w, float *u, float *v) {
  for (int t = 0; t < steps; t++) {
    #pragma omp parallel for
    for (int i = 1; i < n - 1; i++)
      for (int j = 1; j < m - 1; j++)
        v[i*m + j] = w * (u[(i-1)*m + j] + u[(i+1)*m + j] + u[i*m + j-1] + u[i*m + j+1]);
    SWAP(u, v)
  }
}

/* With no boundary cells, Oclgrind can check the barriers. Both arrays stay in use, so no step is
 * left to run by itself, with variants of its own. */
// args: n=24 m=50 u=random(0,999):n*m v=random:n*m
// run cpu: steps=7
// explain: stencil into
// run: steps=4
// explain: 2-D stencil
void torus(int n, int m, int steps, unsigned *u, unsigned *v) {
  for (int t = 0; t < steps; t++) {
    #pragma omp parallel for
    for (int i = 0; i < n; i++)
      for (int j = 0; j < m; j++)
        v[i*m + j] ^= u[(i + n - 1) % n * m + j] + 3 * u[(i + 1) % n * m + j] +
                      5 * u[i*m + (j == 0 ? m - 1 : j - 1)] + 7 * u[i*m + (j + 1) % m];
    unsigned *spare = u;
    u = v;
    v = spare;
  }
}

// args: u=random(0,999):l*n*m v=random:l*n*m
// run large cpu: l=101 n=103 m=105 steps=9
// explain: stencil into
// run: l=6 n=11 m=20 steps=4
// explain: 3-D stencil
void clamped_block(int l, int n, int m, int steps, unsigned *u, unsigned *v) {
  for (int t = 0; t < steps; t++) {
    #pragma omp parallel for
    for (int i = 0; i < l; i++)
      for (int j = 0; j < n; j++)
        for (int k = 0; k < m; k++) {
          const int c = (i*n + j)*m + k;
          v[c] ^= u[i > 0 ? c - n*m : c] + 2 * u[i < l - 1 ? c + n*m : c] +
                  3 * u[j > 0 ? c - m : c] + 4 * u[j < n - 1 ? c + m : c] +
                  5 * u[k > 0 ? c - 1 : c] + 6 * u[k < m - 1 ? c + 1 : c];
        }
    unsigned *spare = u;
    u = v;
    v = spare;
  }
}

// args exact racy: w=random(0.1,0.2):4 u=random:l*n*m v=random:l*n*m
// run large cpu: l=73 n=119 m=127 steps=7
// explain: stencil into
// run large resident: l=72 n=120 m=128 steps=8
// explain: 3-D stencil
void table_of_weights(int l, int n, int m, int steps, const float *w, float *u, float *v) {
  for (int t = 0; t < steps; t++) {
    #pragma omp parallel for collapse(3)
    for (int i = 1; i < l - 1; i++)
      for (int j = 1; j < n - 1; j++)
        for (int k = 1; k < m - 1; k++) {
          const int c = (i*n + j)*m + k;
          v[c] = w[0] * u[c] + w[1] * (u[c - 1] + u[c + 1]) + w[2] * (u[c - m] + u[c + m]) +
                 w[3] * (u[c - n*m] + u[c + n*m]);
        }
    SWAP(u, v)
  }
}

// run exact cpu: steps=5 a=random:40*36 b=random:40*36
// explain: stencil 9 into
void alternating_sweeps(int steps, double a[40][36], double b[40][36]) {
  #pragma omp parallel
  for (int t = 0; t < steps; t++) {
    #pragma omp for
    for (int i = 1; i < 39; i++)
      for (int j = 1; j < 35; j++)
        b[i][j] = 0.2 * (a[i][j] + a[i][j-1] + a[i][j+1] + a[i+1][j] + a[i-1][j]);
    #pragma omp for
    for (int i = 1; i < 39; i++)
      for (int j = 1; j < 35; j++)
        a[i][j] = 0.2 * (b[i][j] + b[i][j-1] + b[i][j+1] + b[i+1][j] + b[i-1][j]);
  }
}

// run exact cpu: n=35 m=41 pitch=48 steps=9 u=random:n*pitch next=poison:n*pitch
// explain: stencil into
void copied_back(int n, int m, int pitch, int steps, float *u, float *next) {
  for (int t = 0; t < steps; t++) {
    #pragma acc parallel loop
    for (int i = 1; i < n - 1; i++)
      for (int j = 2; j < m; j++)
        next[i*pitch + j] = 0.3f * (u[(i-1)*pitch + j] + u[(i+1)*pitch + j-1] + u[i*pitch + j-2]);
    #pragma acc parallel loop
    for (int i = 1; i < n - 1; i++)
      for (int j = 2; j < m; j++) u[i*pitch + j] = next[i*pitch + j];
  }
}

// run exact cpu: n=37 steps=9 u=random:n*n next=random:n*n
// explain: stencil into
void copied_by_memcpy(int n, int steps, float *u, float *next) {
  for (int t = 0; t < steps; t++) {
    #pragma omp parallel for
    for (int i = 1; i < n - 1; i++)
      for (int j = 1; j < n - 1; j++)
        next[i*n + j] = 0.25f * (u[(i-1)*n + j] + u[(i+1)*n + j] + u[i*n + j-1] + u[i*n + j+1]);
    memcpy(u, next, sizeof(float) * n * n);
  }
}

// args exact cpu: c=random(0,0.1):n past=random:n now=random:n next=random:n
// run: n=1501 steps=11
// explain: 1-D stencil into
void wave_of_radius_four(int n, int steps, const float *c, float *past, float *now, float *next) {
  for (int t = 0; t < steps; t++) {
    #pragma omp parallel for
    for (int i = 4; i < n - 4; i++) {
      float sum = -8 * now[i];
      for (int d = 1; d <= 4; d++) sum += now[i - d] + now[i + d];
      next[i] = 2 * now[i] - past[i] + c[i] * sum;
    }
    SWAP(past, now)
    SWAP(now, next)
  }
}

/* Each sweep has a box of its own, and updates in place. */
// run exact cpu: n=35 steps=8 ex=random:n*n ey=random:n*n hz=random:n*n
// explain: stencil into
void staggered(int n, int steps, float ex[n][n], float ey[n][n], float hz[n][n]) {
  for (int t = 0; t < steps; t++) {
    #pragma omp parallel for
    for (int i = 1; i < n; i++)
      for (int j = 0; j < n; j++) ey[i][j] -= 0.5f * (hz[i][j] - hz[i-1][j]);
    #pragma omp parallel for
    for (int i = 0; i < n; i++)
      for (int j = 1; j < n; j++) ex[i][j] -= 0.5f * (hz[i][j] - hz[i][j-1]);
    #pragma omp parallel for
    for (int i = 0; i < n - 1; i++)
      for (int j = 0; j < n - 1; j++)
        hz[i][j] -= 0.7f * (ex[i][j+1] - ex[i][j] + ey[i+1][j] - ey[i][j]);
  }
}

/* Only the steps between two changes can share a pass. */
// run exact cpu: n=1200 steps=24 u=random:n v=random:n
// explain: stencil into
void in_phases(int n, int steps, float *u, float *v) {
  for (int t = 0; t < steps; t++) {
    const float w = t < 7 ? 0.5f : 0.45f;
    if (t == 15) u[600] = 9;
    #pragma omp parallel for
    for (int i = 1; i < n - 1; i++) v[i] = w * (u[i - 1] + u[i + 1]);
    SWAP(u, v)
  }
}

/* Only v's boundary is read from memory, but it changes, so a pass cannot overwrite v in place. */
// args exact: u=random:n*m v=random:n*m
// run cpu: n=200 m=300 steps=9
// explain: stencil into
// run large resident: n=1024 m=1056 steps=9
void changing_boundary(int n, int m, int steps, float *u, float *v) {
  for (int t = 0; t < steps; t++) {
    #pragma omp parallel for
    for (int i = 1; i < n - 1; i++)
      for (int j = 1; j < m - 1; j++)
        v[i*m + j] = 0.25f * (u[(i-1)*m + j] + u[(i+1)*m + j] + u[i*m + j-1] + u[i*m + j+1]);
    #pragma omp parallel for
    for (int i = 0; i < n; i++)
      for (int j = 0; j < m; j++) v[i*m + j] *= 0.9f;
    SWAP(u, v)
  }
}

/* Neither sweep reads an array at two places. */
// run exact cpu: n=41 m=53 steps=10 u=random:n*m v=random:n*m
// explain: stencil into
void shifted_sweeps(int n, int m, int steps, float *u, float *v) {
  for (int t = 0; t < steps; t++) {
    #pragma omp parallel for
    for (int i = 1; i < n - 1; i++)
      for (int j = 1; j < m - 1; j++) v[i*m + j] = 0.5f * v[i*m + j] + 0.4f * u[i*m + j+1];
    #pragma omp parallel for
    for (int i = 1; i < n - 1; i++)
      for (int j = 1; j < m - 1; j++) u[i*m + j] = 0.5f * u[i*m + j] + 0.4f * v[(i-1)*m + j];
  }
}

// run exact cpu: n=37 steps=9 past=random:n*n u=random:n*n next=random:n*n
// explain: stencil into
void two_copies(int n, int steps, float *past, float *u, float *next) {
  for (int t = 0; t < steps; t++) {
    #pragma omp parallel for
    for (int i = 1; i < n - 1; i++)
      for (int j = 1; j < n - 1; j++)
        next[i*n + j] = 0.5f * (u[(i-1)*n + j-1] + u[(i+1)*n + j+1]) - 0.1f * past[i*n + j];
    memcpy(past, u, sizeof(float) * n * n);
    memcpy(u, next, sizeof(float) * n * n);
  }
}

// run exact cpu: n=2000 m=50 steps=6 u=random:n v=random:n
// explain: at places over 16 cells apart
void rows_in_one_loop(int n, int m, int steps, float *u, float *v) {
  for (int t = 0; t < steps; t++) {
    #pragma omp parallel for
    for (int c = m; c < n - m; c++) v[c] = 0.25f * (u[c - m] + u[c + m] + u[c - 1] + u[c + 1]);
    SWAP(u, v)
  }
}

/* A large grid's tiles fit its rows, which are no whole count of a byte's vectors here. */
// run large exact cpu: n=110 m=96 steps=5 u=random(0,255):n*n*m v=random(0,255):n*n*m
// explain: stencil into
void large_bytes(int n, int m, int steps, unsigned char *u, unsigned char *v) {
  for (int t = 0; t < steps; t++) {
    #pragma omp parallel for
    for (int i = 1; i < n - 1; i++)
      for (int j = 1; j < n - 1; j++)
        for (int k = 0; k < m; k++)
          v[(i*n + j)*m + k] = (u[((i-1)*n + j-1)*m + k] + u[((i+1)*n + j+1)*m + k]) / 2;
    unsigned char *spare = u;
    u = v;
    v = spare;
  }
}

// args: u=random:9*n*m v=random:9*n*m
// run: n=35 m=37 steps=4
// explain: stores share
void share_moments(int n, int m, int steps, unsigned *u, unsigned *v) {
  for (int t = 0; t < steps; t++) {
    #pragma omp parallel for
    for (int i = 1; i < n - 1; i++)
      for (int j = 1; j < m - 1; j++) {
        unsigned mass = 0, flow = 0;
        for (int q = 0; q < 9; q++) {
          const unsigned arriving = u[(q*n + i + q / 3 - 1)*m + j + q % 3 - 1];
          mass += arriving;
          flow ^= (2*q + 3) * arriving;
        }
        for (int q = 0; q < 9; q++)
          v[(q*n + i)*m + j] = (q + 2) * mass + flow;
      }
    unsigned *spare = u;
    u = v;
    v = spare;
  }
}
