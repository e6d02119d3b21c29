/* Worksharing in functions that a region calls, written as the NAS benchmarks are. */
#define NX 23
#define NY 17

static double u[NX][NY][3], rhs[NX][NY][3], line[NY];
static double norm;

static void compute_rhs(scale) double scale; {
  register int i, j, m;
  double flux[NY][3];  /* each thread's own */
  #pragma omp for nowait
  for (i = 0; i < NX; i++) {
    for (j = 0; j < NY; j++)
      for (m = 0; m < 3; m++) flux[j][m] = scale * u[i][j][m] + m;
    for (j = 1; j < NY; j++)
      for (m = 0; m < 3; m++) rhs[i][j][m] = flux[j][m] - flux[j - 1][m];
  }
  #pragma omp barrier
}

static void sweep(void) {
  int i, j;
  #pragma omp for private(line)
  for (i = 0; i < NX; i++) {
    line[0] = 1;
    for (j = 1; j < NY; j++) line[j] = rhs[i][j][0] - line[j - 1];
    for (j = 0; j < NY; j++) u[i][j][1] = line[NY - 1 - j];
  }
}

static void measure(double rms[3]) {
  static double sum;
  double mine[3] = {0};
  int i, j, m;
  #pragma omp single
  sum = 0;
  #pragma omp for reduction(+:sum)
  for (i = 0; i < NX; i++)
    for (j = 0; j < NY; j++) {
      for (m = 0; m < 3; m++) mine[m] += u[i][j][m] * u[i][j][m];
      sum += u[i][j][1];
    }
  #pragma omp critical
  for (m = 0; m < 3; m++) rms[m] += mine[m];
  #pragma omp master
  norm = sum;
}

// globals: u rhs norm
// run: steps=2 u=whole(-9,9) rms=whole(0,9):3
void solver(int steps, double *rms) {
  #pragma omp parallel
  {
    for (int step = 0; step < steps; step++) {
      compute_rhs(2.0);
      sweep();
    }
    measure(rms);
  }
}

/* The region is the caller's, and so not in sight. */
// args: x=random(-99,99):n total=all(5):1
// run: n=0
// run: n=2003
void orphan_as_entry_point(int n, const int *x, long *total) {
  long mine = 0;
  #pragma omp for
  for (int i = 0; i < n; i++) mine += x[i];
  #pragma omp atomic
  *total += mine;
}

#pragma acc routine vector
static void scale_row(int m, float *restrict row, float *most) {
  float largest = 0;
  #pragma acc loop vector reduction(max:largest)
  for (int j = 0; j < m; j++) largest = row[j] > largest ? row[j] : largest;
  #pragma acc loop vector
  for (int j = 0; j < m; j++) row[j] -= largest;
  *most = largest;
}

// run: n=67 m=131 a=random:n*m tops=poison:n
void routine_under_a_gang_loop(int n, int m, float *a, float *tops) {
  float top;
  #pragma acc data copy(a[0:n*m]) copyout(tops[:n])
  {
    #pragma acc parallel loop gang private(top) async(1) default(present)
    for (int i = 0; i < n; i++) {
      scale_row(m, &a[i * m], &top);
      tops[i] = top;
    }
    #pragma acc wait(1)
  }
}

static void use_scratch(int n, const int *slot, int *scratch, int *y) {
  #pragma omp for
  for (int i = 0; i < n; i++) {
    scratch[slot[i]] = i;
    scratch[(slot[i] + 1) % 4] = 1;
    y[i] = scratch[slot[i]] + scratch[(slot[i] + 1) % 4];
  }
}

/* Nothing shows that the iterations collide in `scratch`, but each thread has its own. */
// run: n=2003 slot=random(0,3):n y=poison:n z=poison:n
void scratch_of_each_thread(int n, const int *slot, int *y, int *z) {
  int other[4];
  #pragma omp parallel private(other)
  {
    int scratch[4], *either = n > 9 ? scratch : other;
    use_scratch(n, slot, scratch, y);
    use_scratch(n, slot, either, z);
  }
}

// run: n=1003 x=random(0,99):n y=poison:n
int first_and_last_private_arrays(int n, const int *x, int *y) {
  int terms[3] = {7, 8, 9}, last[2];
  #pragma omp parallel for firstprivate(terms) lastprivate(last)
  for (int i = 0; i < n; i++) {
    terms[1] = x[i];
    last[0] = i;
    last[1] = y[i] = terms[x[i] % 3];
  }
  return last[0] + last[1];
}

static long own_part(int n, const int *x) {
  long part = 0;
  #pragma omp for nowait
  for (int i = 0; i < n; i++) part += x[i];
  return part;
}

// run: n=1501 x=random(-99,99):n
long parts_that_are_returned(int n, const int *x) {
  long listed = 1, merged = 2;
  #pragma omp parallel reduction(+:listed)
  {
    listed += own_part(n, x);
    long mine = 2 * own_part(n / 2, x);
    #pragma omp critical
    merged += mine;
  }
  return listed + 1000 * merged;
}
