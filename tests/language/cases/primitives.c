/* Calls of primitives.h, among other code. tests/algorithms has the algorithms' own edge cases. */
#include <perfport/primitives.h>

// args compiles: keys=random(-9,9):n ids=permutation:n x=random:n steps=7
// run: n=0
// run: n=-4 keys=random:3 ids=random:3 x=random:3
// run skewed large: n=1003
// explain: pp_array_sort_by_key variant
// run resident twice costly: n=301
// run: n=50 keys=random(-9,9):49 steps=1
// refuse: 'keys' too short
void sorts_now_and_then(int n, int steps, int *keys, int *ids, float *x) {
  for (int step = 0; step < steps; step++) {
    if (step % 3 == 0) pp_array_sort_by_key(n, keys, ids);
#pragma omp parallel for
    for (int i = 0; i < n; i++) {
      keys[i] = (keys[i] * 5 + ids[i]) % 11;
      x[i] = -x[i];
    }
  }
}

static int later(int left, int right) { return right != 0 ? right : left; }
static int is_odd(int x) { return x & 1; }
static int exceeds(int x, int limit) { return x > limit; }

// args compiles costly: a=random(0,2):n b=poison:n
// run: n=0
// run: n=777
// run: n=100 a=random(0,2):n+3 b=@a+3
long functions_of_the_file(int n, int *a, int *b) {
  pp_array_inclusive_scan(n, a, later, b);
  const int last = pp_array_reduce(n, a, &later, 7);
  return pp_array_select_if(n, a, is_odd, b) * 1000 +
         pp_array_select_if_with(n, b, exceeds, 0.5, b) +
         last;
}

/* What the host and the loops know of an array must not outlast a call that writes it. */
// run compiles costly: n=40 a=random(0,50):n out=poison:n
int outputs_are_written(int n, int *a, int *out) {
  int keys[4] = {3, 1, 2, 0}, values[4] = {5, 6, 7, 8}, one = 1;
  const int before = a[0];
  pp_array_sort(n, a);
  int total = before - a[0];
  for (int i = 0; i < values[0]; i++) {
    pp_array_sort_by_key(4, keys, values);
    total++;
  }
  pp_array_fill(1, 9, &one);
#pragma omp parallel
  {
#pragma omp single
    pp_array_sort_descending(4, values);
#pragma omp for
    for (int i = 0; i < n; i++) out[i] = a[i] * values[0] + keys[3] + one;
  }
  return total;
}

// args compiles costly: keys=sorted(0,30):n x=random(-50,50):n flags=random(0,1):n
// args: out=poison:12*n+5 found=poison:4
// run: n=1
// run: n=203
void each_on_arrays(long n, const int *keys, const int *x, const unsigned char *flags, int *out,
                    long *found) {
  int *at = (int *)malloc(n * sizeof *at), *row = out;
  pp_array_random(n, 42, 3, row);
  pp_array_exclusive_scan(n, x, PP_OPERATOR_MAX, -20, row += n);
  pp_array_inclusive_segmented_scan(n, keys, x, PP_OPERATOR_SUM, row += n);
  pp_array_exclusive_segmented_scan(n, keys, x, PP_OPERATOR_SUM, 4, row += n);
  found[0] = pp_array_select(n, x, flags, row += n);
  found[1] = pp_array_unique(n, keys, row += n);
  found[2] = pp_array_reduce_by_key(n, keys, x, PP_OPERATOR_SUM, out + 6 * n, out + 7 * n);
  found[3] = pp_array_arg_min(n, x) * 1000 + pp_array_arg_max(n, x);
  pp_array_lower_bound(n, keys, n / 2, x, out + 8 * n);
  pp_array_upper_bound(n / 2, keys, n, x, out + 9 * n);
  for (int i = 0; i < n; i++) at[i] = i;
  pp_array_sort_by_key_descending(n, out, at);
  pp_array_gather(n, x, n / 3, at, out + 10 * n);
  pp_array_scatter(n / 3, x, at, n, out + 11 * n);
  pp_array_histogram(n, x, -10, 7, 5, out + 12 * n);
  free(at);
}

// args compiles costly: a=whole(-4,4):m*k b=whole(-4,4):k*n c=whole(-4,4):2*m*n y=whole(-4,4):2*m
// args: offsets=sorted(0,20):m+1 columns=random(0,k-1):20 values=whole(-4,4):20
// run: m=13 n=6 k=9
// run: m=13 n=6 k=9 c=whole(-4,4):2*m*n-1
// refuse: 'c' too short
void products(int m, int n, int k, const double *a, const double *b, double *c, double *y,
              const int *offsets, const int *columns, const double *values) {
  pp_array_gemm_strided(m, n, k, 1, a, 1, m, b, n, 1, 2, c + m * n, 1, m);
  pp_array_gemm(m, n, k, 2, a, b, 0, c);
  pp_array_gemv(m, k, -1, a, b, 3, y);
  pp_array_spmv(m, k, 20, 2, offsets, columns, values, b, 1, y + m);
}

// run checked: n=5 x=random:n at=all(5):n
// refuse: index outside
void index_out_of_range(int n, int *x, const int *at) {
  pp_array_gather(n, x, n, at, x);
}
