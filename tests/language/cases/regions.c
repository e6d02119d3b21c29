/* Regions, the OpenMP and OpenACC spellings, and sequential code between parallel loops. */
#include <omp.h>

// args: a=random(-9,9):n b=poison:n log=poison:2*steps
// run: n=1501 steps=3
// run large resident: n=200003 steps=3
int time_loop_in_a_region(int n, int steps, int *a, int *b, int *log) {
  int total = 0, rounds = 0;
  #pragma omp parallel default(shared) num_threads(4)
  {
    for (int t = 0; t < steps; t++) {
      #pragma omp single
      total = t;
      #pragma omp for schedule(static) nowait
      for (int i = 0; i < n; i++) b[i] = a[n - 1 - i] + t;
      #pragma omp barrier
      #pragma omp for reduction(+:total)
      for (int i = 0; i < n; i++) {
        a[i] -= b[(i + 1) % n];
        total += a[i];
      }
      #pragma omp master
      {
        log[2*t] = total;
        log[2*t + 1] = a[t];
        rounds++;
      }
      #pragma omp barrier
    }
  }
  return rounds;
}

// args: x=whole(-99,99):n
// run: n=0
// run: n=2501
// run large: n=300007
double merged_under_critical(int n, const double *x) {
  double sum = 3, most = -1000;
  #pragma omp parallel
  {
    double my_sum = 0, my_most = -1000;
    #pragma omp for nowait
    for (int i = 0; i < n; i++) {
      my_sum += x[i];
      if (x[i] > my_most) my_most = x[i];
    }
    #pragma omp critical
    {
      sum += my_sum;
      if (my_most > most) most = my_most;
    }
  }
  return sum * 4096 + most;
}

// run: n=2501 x=random(-99,99):n total=all(4):1
void merged_under_atomic(int n, const int *x, long *total) {
  long mine;
  #pragma omp parallel private(mine)
  {
    mine = 0;
    #pragma omp for
    for (int i = 0; i < n; i++) mine += x[i];
    #pragma omp atomic
    *total += mine;
  }
}

// run: n=2501 x=random(-99,99):n
int reduction_on_the_region(int n, const int *x) {
  int s = 6;
  #pragma omp parallel reduction(+:s)
  {
    #pragma omp for
    for (int i = 0; i < n; i++) s += x[i];
    #pragma omp for
    for (int i = 0; i < n; i += 2) s += i;
  }
  return s;
}

#define DEPTH 2
#define SUM_INTO(v) reduction(+:v)

// args: a=random(-9,9):n*m y=poison:n
// run: n=37 m=67
// run: n=3 m=5
int offload_spellings(int n, int m, int *a, int *y) {
  int s = 0;
  #pragma omp target data map(to: a[0:n*m]) map(from: y[:n])
  {
    #pragma omp target teams distribute parallel for simd collapse(DEPTH) SUM_INTO(s) \
        map(tofrom: s) if(n > 10)
    for (int i = 0; i < n; i++)
      for (int j = 0; j < m; j++) s += a[i*m + j]++;
    #pragma omp target update from(a[0:n*m])
    #pragma omp target
    #pragma omp teams num_teams(8) thread_limit(64)
    #pragma omp distribute
    for (int i = 0; i < n; i++) {
      int row = s;
      #pragma omp parallel for reduction(+:row)
      for (int j = 0; j < m; j++) row += a[i*m + j];
      y[i] = row;
    }
  }
  return s;
}

// run: n=1501 x=random(-99,99):n y=poison:n
void loop_and_simd_alone(int n, int *x, int *y) {
  #pragma omp target teams loop
  for (int i = 0; i < n; i++) y[i] = x[i] + 1;
  _Pragma("omp simd simdlen(8)")
  for (int i = 0; i < n; i++) x[i] = y[i] * 2;
}

// run: n=37 m=67 a=random(-9,9):n*m b=poison:n*m
void acc_levels(int n, int m, int *restrict a, int *restrict b) {
  #pragma acc enter data copyin(a[0:n*m]) create(b[0:n*m])
  #pragma acc parallel present(a, b) num_gangs(4) vector_length(32) async(1)
  {
    #pragma acc loop gang worker
    for (int i = 0; i < n; i++) {
      b[i*m] = 0;
      #pragma acc loop seq
      for (int j = 1; j < m; j++) b[i*m + j] = b[i*m + j - 1] + a[i*m + j];
    }
  }
  #pragma acc wait
  #pragma acc parallel loop tile(8, 8)
  for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++) a[i*m + j] -= b[i*m + j];
  #pragma acc exit data copyout(b[0:n*m]) delete(a[0:n*m])
}

/* Only the first and last loops may run in parallel. */
// args: x=random(-9,9):n bin=random(0,6):n p=permutation:n y=poison:n last=poison:7
// run: n=1501
// explain: serial
// run large: n=100003
int acc_kernels(int n, int *x, const int *bin, const int *p, int *y, int *last) {
  int s = 0;
  #pragma acc kernels
  {
    for (int i = 0; i < n; i++) y[i] = x[i] * 2;
    for (int i = 1; i < n; i++) y[i] += y[i - 1];
    for (int i = 0; i < n; i++) last[bin[i]] = i;
    for (int i = 0; i < n; i++) s = s / 2 + y[i];
    #pragma acc loop independent
    for (int i = 0; i < n; i++) x[p[i]] = y[i] + s;
  }
  return s;
}

// run: n=5 m=301 x=random(0,9):n*m y=poison:n*m work=poison:m
// explain: around serial depend 'work'
void private_section_of_a_parameter(int n, int m, const int *x, int *y, int *work) {
  #pragma acc parallel loop gang private(work[0:m])
  for (int i = 0; i < n; i++) {
    #pragma acc loop vector
    for (int j = 0; j < m; j++) work[j] = x[i*m + j];
    #pragma acc loop vector
    for (int j = 0; j < m; j++) y[i*m + j] = work[m - 1 - j];
  }
}

// run: steps=3 n=301 x=random(0,9):n
// explain: around serial 'scale' carries
void kernels_around_a_carried_scalar(int steps, int n, int *x) {
  int scale = 1;
  #pragma acc kernels
  for (int t = 0; t < steps; t++) {
    scale = 2 * scale + 1;
    for (int i = 0; i < n; i++) x[i] *= scale;
  }
}

// run: n=301 x=random(-9,9):n
void acc_serial(int n, int *x) {
  #pragma acc serial
  {
    x[0] = 100;
    #pragma acc loop seq
    for (int i = 1; i < n; i++) x[i] += x[i - 1];
  }
}

// args: x=random(0,9):n y=poison:n
// run: n=1501
// run resident: n=1501
// run large: n=300007
int sequential_code_sees_current_data(int n, int *x, int *y) {
  x[3] = 1000;
  #pragma omp parallel for
  for (int i = 0; i < n; i++) y[i] = x[i] + 1;
  y[0] += y[n - 1];
  int i, carried = 0;
  for (i = 1; i < n && carried < 3 * n; i++) {
    y[i] += y[i - 1];
    carried += x[i];
  }
  int limit = y[1];
  #pragma omp parallel for
  for (int k = 0; k < limit; k++) x[k] = y[k] - y[i - 1] + carried;
  return x[0] + i;
}

/* The scan is sequential, and returns from inside its loop. */
// args: x=random(0,99):n
// run: n=1501 wanted=21
// run: n=1501 wanted=22
int sequential_search(int n, int wanted, int *x) {
  #pragma omp parallel for
  for (int i = 0; i < n; i++) x[i] *= 3;
  for (int i = 0; i < n; i++)
    if (x[i] == wanted) return i;
  return -1;
}

/* The first loop overwrites only some of what the second reads. */
// args: y=random(-99,99):n z=poison:n
// run: n=2501 m=1000
// run: n=2501 m=0
// run large: n=300007 m=150001
void partial_overwrite(int n, int m, int *y, int *z) {
  #pragma omp parallel for
  for (int i = 0; i < m; i++) y[2 * i] = i;
  #pragma omp parallel for
  for (int i = 0; i < n; i++) z[i] = y[i];
}

static void scale(int n, int k, const int *from, int *to) {
  #pragma omp parallel for
  for (int i = 0; i < n; i++) to[i] = k * from[i];
}

static int total(int n, const int *x) {
  int s = 0;
  if (n == 0) return -1;
  #pragma omp parallel for reduction(+:s)
  for (int i = 0; i < n; i++) s += x[i];
  return s;
}

// run: n=1501 a=random(-9,9):n b=poison:n
int calls_with_loops(int n, int *a, int *b) {
  scale(n, 2, a, b);
  scale(n - 5, total(3, b), b + 5, a);
  return total(n, a) + total(0, b);
}

/* The boundary's loop has no directive, and runs on the device. The second is a recurrence. */
// args: u=whole(-9,9):n*n sums=poison:n
// run: n=33 steps=5
// run: n=300 steps=2
// run: n=1 steps=2
// run: n=20 steps=3 sums=@u+1
void boundary_between_steps(int n, int steps, double *u, double *sums) {
  for (int t = 0; t < steps; t++) {
    #pragma omp parallel for
    for (int i = 1; i < n; i++)
      for (int j = 0; j < n; j++) u[i*n + j] += u[j] > t;
    for (int j = 0; j < n; j++) u[j] = u[(n - 1)*n + j] - 1;
    for (int j = 0; j < n; j++) sums[j] = u[j] + 1;
    for (int j = 1; j < n; j++) sums[j] += sums[j - 1] > 0;
  }
}
