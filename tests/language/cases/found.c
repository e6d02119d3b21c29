/* Faults that tests/random found, each reduced by topic. */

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

/* PoCL lost the store of tile[1], which came just before the loop of halves. */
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
