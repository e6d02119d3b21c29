/* Directives that promise less than independence. Each loop is a correct program as written. */
#ifdef ORACLE
#define omp_set_num_threads(count) (void)(count)
#else
#include <omp.h>
#endif

int team_size;

// args: at=random(0,6):n h=random(0,9):7 distinct=0
// run: n=3001
// explain: serial one thread
// run large resident: n=50003
// run: n=3001 distinct=1 at=permutation:n h=random(0,9):n
// explain: trusted
void if_clause(int n, int distinct, const int *at, unsigned *h) {
  #pragma omp parallel for if(distinct && n > 100)
  for (int i = 0; i < n; i++) h[at[i]] = 3 * h[at[i]] + i;
}

// args: at=random(0,2999):n h=random(0,9):3000
// run: n=3000 threads=all(1):1
// explain: serial one thread
// run: n=3000 threads=all(4):1 at=permutation:n
// explain: trusted
void count_of_a_region(int n, const int *threads, const int *at, unsigned *h) {
  #pragma omp parallel num_threads(*threads)
  {
    #pragma omp for
    for (int i = 0; i < n; i++) h[at[i]] = 3 * h[at[i]] + i;
  }
}

// args: at=random(0,2999):n h=random(0,9):3000
// run: n=3000 threads=1
// explain: serial one thread
// run: n=3000 threads=2 at=permutation:n
// explain: trusted
void count_set_by_a_call(int n, int threads, const int *at, unsigned *h) {
  if (threads > 0) omp_set_num_threads(threads);
  #pragma omp parallel for
  for (int i = 0; i < n; i++) h[at[i]] = 3 * h[at[i]] + i;
}

// run: n=3000 off=0 at=random(0,2999):n h=random(0,9):n
void every_way_to_ask_for_one_thread(int n, int off, const int *at, unsigned *h) {
  int i;
  #pragma omp parallel for num_threads(1)
  for (i = 0; i < n; i++) h[at[i]] = 3 * h[at[i]] + i;
  #pragma omp target teams distribute num_teams(1)
  for (i = 0; i < n; i++) h[at[i]] = 5 * h[at[i]] + i;
  #pragma omp target parallel for if(parallel: off)
  for (i = 0; i < n; i++) h[at[i]] = 7 * h[at[i]] + i;
  #pragma omp simd if(simd: off)
  for (i = 0; i < n; i++) h[at[i]] = 9 * h[at[i]] + i;
  #pragma acc parallel loop num_gangs(1) vector_length(1)
  for (i = 0; i < n; i++) h[at[i]] = 11 * h[at[i]] + i;
  #pragma acc kernels if(off)
  #pragma acc loop independent
  for (i = 0; i < n; i++) h[at[i]] = 13 * h[at[i]] + i;
  #pragma omp parallel for if(0)
  for (i = 1; i < n; i++) h[i] += h[i - 1];
}

// The clauses have no effect in serial C, and what is proved stays parallel.
// run: n=1001 x=random(-9,9):n y=poison:n
int clauses_are_not_evaluated(int n, const int *x, int *y) {
  int k = 2;
  #pragma omp parallel for num_threads(k++) if(team_size > 1)
  for (int i = 0; i < n; i++) y[i] = x[i] + k;
  return k;
}

// args: n=3 m=700 at=random(0,m-1):m h=random(0,9):n*m
// run: lanes=0
// explain: serial one thread
// run: lanes=1 at=permutation:m
// explain: trusted
void inner_simd_if(int n, int m, int lanes, const int *at, unsigned *h) {
  #pragma omp parallel for
  for (int i = 0; i < n; i++) {
    #pragma omp simd if(lanes)
    for (int j = 0; j < m; j++) h[(long)i * m + at[j]] = 3 * h[(long)i * m + at[j]] + j;
  }
}

// args: skip=random(0,40):n a=random:n+41
// run: n=3001
// explain: serial 'simd' allows
// run large resident: n=50003
void simd_reads_ahead(int n, const int *skip, int *a) {
  #pragma omp simd
  for (int i = 0; i < n; i++) a[i] = a[i + 1 + skip[i]];
}

// run: n=3001 at=permutation:n x=random(-9,9):n a=random(-9,9):n
// explain: trusted
void simd_scatters(int n, const int *at, const int *x, int *a) {
  #pragma omp simd
  for (int i = 0; i < n; i++) a[at[i]] += x[i];
}
