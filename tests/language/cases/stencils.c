/* Neighbours, boundaries, time loops and pointer swaps. */
#include <math.h>
#include <stdint.h>

#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))

// args exact: u=random:n*n v=random:n*n
// run: n=2 steps=2
// run: n=45 steps=0
// run: n=45 steps=3
// run large resident: n=515 steps=4
void heat(int n, int steps, double *u, double *v) {
  for (int t = 0; t < steps; t++) {
    #pragma omp parallel for collapse(2)
    for (int i = 1; i < n - 1; i++)
      for (int j = 1; j < n - 1; j++)
        v[i*n + j] = 0.25 * (u[(i-1)*n + j] + u[(i+1)*n + j] + u[i*n + j-1] + u[i*n + j+1]);
    double *w = u; u = v; v = w;
  }
}

/* Three pointers rotate through parts of one array, so their alignment changes at each step. */
// args: fields=whole(-9,9):3*n
// run: n=1501 steps=4
// run large: n=100002 steps=5
void rotating_thirds(int n, int steps, float *fields) {
  float *past = fields, *now = fields + n, *next = now + n;
  while (steps--) {
    #pragma omp parallel for
    for (int i = 1; i < n - 1; i++) next[i] = now[i - 1] + now[i + 1] - past[i];
    float *spare = past;
    past = now;
    now = next;
    next = spare;
  }
}

// run: n=1501 steps=3 a=random(-9,9):2*n
void planes_by_parity(int n, int steps, int a[2][n]) {
  for (int t = 0; t < steps; t++) {
    #pragma omp parallel for
    for (int i = 0; i < n; i++)
      a[(t + 1) % 2][i] = a[t % 2][i == 0 ? n - 1 : i - 1] - a[t & 1][(i + 1) % n];
  }
}

/* Only the guards keep these accesses inside the array. */
// args: a=random:n*m b=poison:n*m
// run: n=1 m=1
// run: n=37 m=67
// run large: n=300 m=1024
void guarded_neighbours(int n, int m, const float *a, float *b) {
  #pragma omp parallel for
  for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++) {
      float s = a[i*m + j];
      if (i > 0) s += a[(i - 1)*m + j];
      if (i + 1 != n) s += a[(i + 1)*m + j];
      s += j ? a[i*m + j - 1] : 0;
      if (!(j >= m - 1) && a[i*m + j + 1] > 0) s += 1;
      b[i*m + j] = s;
    }
}

// args: x=random:n y=poison:n
// run: n=1
// run: n=2501
void guard_by_continue(int n, const double *x, double *y) {
  #pragma omp parallel for
  for (int i = -2; i < n + 2; i++) {
    if (i < 1 || i > n - 2) continue;
    y[i] = x[i + 1] - x[i - 1];
  }
}

// args: in=random:h*w*3 out=poison:h*w*3
// run: h=17 w=23 r=1
// run: h=2 w=3 r=4
// run large: h=241 w=320 r=2
void clamped_blur(int h, int w, int r, const uint8_t *in, uint8_t *out) {
  #pragma omp parallel for
  for (int y = 0; y < h; y++)
    for (int x = 0; x < w; x++)
      for (int c = 0; c < 3; c++) {
        int sum = 0;
        for (int dy = -r; dy <= r; dy++)
          for (int dx = -r; dx <= r; dx++) {
            int yy = MIN(MAX(y + dy, 0), h - 1), xx = x + dx;
            if (xx < 0) xx = 0;
            if (xx >= w) xx = w - 1;
            sum += in[(yy*w + xx)*3 + c];
          }
        out[(y*w + x)*3 + c] = sum / ((2*r + 1) * (2*r + 1));
      }
}

// args: a=random:p*n*m b=poison:p*n*m
// run exact: p=7 n=12 m=35
// run large reorder tol=1e-5: p=40 n=50 m=131
void seven_points(int p, int n, int m, const float a[p][n][m], float b[p][n][m]) {
  #pragma omp parallel for
  for (int i = 1; i < p - 1; i++)
    for (int j = 1; j < n - 1; j++)
      for (int k = 1; k < m - 1; k++)
        b[i][j][k] = a[i-1][j][k] + a[i+1][j][k] + a[i][j-1][k] + a[i][j+1][k] +
                     a[i][j][k-1] + a[i][j][k+1] - 6 * a[i][j][k];
}

// args exact: u=random:n*n
// run: n=36
// run large: n=401
void red_black(int n, float *u) {
  for (int sweep = 0; sweep < 4; sweep++) {
    #pragma omp parallel for
    for (int i = 1; i < n - 1; i++)
      for (int j = 1 + (i + sweep) % 2; j < n - 1; j += 2)
        u[i*n + j] = (u[(i-1)*n + j] + u[(i+1)*n + j] + u[i*n + j-1] + u[i*n + j+1]) / 4;
  }
}

// run: n=2501 u=random(-99,99):n
void odd_from_even(int n, int *u) {
  #pragma omp parallel for
  for (int i = 1; i < n - 1; i += 2) u[i] += u[i - 1] + u[i + 1];
}

// args exact: u=random:n*n v=all(0):n*n
// run: n=20 limit=0.1
// run large: n=200 limit=0.02
int jacobi_until_converged(int n, double limit, double *u, double *v) {
  int iterations = 0;
  double error = 1;
  #pragma acc data copy(u[0:n*n]) create(v[0:n*n])
  while (error > limit && iterations < 100) {
    error = 0;
    #pragma acc parallel loop reduction(max:error)
    for (int i = 1; i < n - 1; i++)
      for (int j = 1; j < n - 1; j++) {
        v[i*n + j] = 0.2 * (u[i*n + j] + u[(i-1)*n + j] + u[(i+1)*n + j] + u[i*n + j-1] +
                            u[i*n + j+1]);
        error = fmax(error, fabs(v[i*n + j] - u[i*n + j]));
      }
    #pragma acc parallel loop
    for (int i = 1; i < n - 1; i++)
      for (int j = 1; j < n - 1; j++) u[i*n + j] = v[i*n + j];
    iterations++;
  }
  return iterations;
}

/* The push step of a lattice Boltzmann code. With a period of n - 1, two columns collide. */
// args: rows=7 n=131 x=random(-99,99):rows*n y=poison:rows*n z=poison:rows*n
// run: period=n-1
// explain: serial 'y'
// run: period=n
// explain: 'i', 'j'
void periodic_stores(int rows, int n, int period, const int *x, int *y, int *z) {
  #pragma omp parallel for
  for (int i = 0; i < rows; i++)
    for (int j = 0; j < n; j++) {
      int west = j == 0 ? n - 1 : j - 1;
      y[(i + 1) % rows * n + (j + 1) % period] = x[i*n + j];
      z[i*n + west] = x[i*n + j];
    }
}

/* The test loads an array that the loop changes, and the others are parts of the same block. */
// run: n=301 flux=random(-9,9):3*n density=@flux+301 mass=@flux+602
// explain: 'j'
void upwind_in_one_block(int n, int *flux, const int *density, int *mass) {
  #pragma omp parallel for
  for (int j = 1; j < n; j++) {
    int donor;
    if (flux[j] > 0) donor = j - 1;
    else donor = j;
    mass[j] = flux[j] * density[donor];
  }
}
