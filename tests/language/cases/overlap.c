/* Arguments that share memory, and arrays that are too short. */
#include <stdint.h>

/* Separate arrays come first, so that their code is at hand when it no longer applies. */
// args: n=2501 x=random(-9,9):n+8 y=random(-9,9):n
// run: z=poison:n
// run: z=@x
// run: z=@x y=@x
// run: z=poison:n y=@x+1
// run: z=@x+1
// explain: serial overlap
// run: z=random(-9,9):n+1 x=@z+1
// explain: serial overlap
// run resident: z=@x+8
// explain: serial overlap
// run: x=random(-9,9):2*n z=@x+n
// run: x=random(-9,9):2*n z=@x+n-1
// run large: n=300007 z=@x+5
void add(int n, const int *x, const int *y, int *z) {
  #pragma omp parallel for
  for (int i = 0; i < n; i++) z[i] = x[i] + y[i];
}

/* In place, a value loaded before the store is stale after it. */
// args: n=2501 x=random(-9,9):n z=poison:n
// run: y=poison:n
// run: y=@x
// run: y=poison:n z=@y
void reload_after_aliased_store(int n, const int *x, int *y, int *z) {
  #pragma omp parallel for
  for (int i = 0; i < n; i++) {
    y[i] = x[i] + 1;
    z[i] = x[i] * 2;
    y[i] += x[i];
  }
}

// args: n=37 a=random:n*n
// run: b=poison:n*n
// run: b=@a
// explain: serial overlap
void stencil_in_place(int n, const float *a, float *b) {
  #pragma omp parallel for
  for (int i = 1; i < n - 1; i++)
    for (int j = 1; j < n - 1; j++) b[i*n + j] = a[(i - 1)*n + j] - a[i*n + j + 1];
}

/* The accumulator in memory is also an input. */
// args: n=37 a=random:n*n x=random:n
// run: y=random:n
// run: y=@x
// explain: serial overlap
void matvec_in_place(int n, const unsigned *a, const unsigned *x, unsigned *y) {
  #pragma omp parallel for
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) y[i] += a[i*n + j] * x[j];
}

/* What looks invariant is overwritten half-way. */
// args: n=1501 x=random(2,9):n
// run: k=all(3):1
// run: k=@x+700
// explain: serial overlap
int scalar_inside_the_array(int n, const int *k, int *x) {
  int s = 0;
  #pragma omp parallel for reduction(+:s)
  for (int i = 0; i < n; i++) {
    x[i] *= *k;
    s += x[i];
  }
  return s;
}

/* The same index, but not the same bytes. */
// run: n=2501 wide=random:n narrow=@wide
// explain: serial overlap
void narrow_in_place(int n, const uint32_t *wide, unsigned char *narrow) {
  #pragma omp parallel for
  for (int i = 0; i < n; i++) narrow[i] = wide[i] >> 9;
}

/* The arrays interleave, so uploading or downloading one alone would lose the other's stores. */
// args: n=1501 even=random(-99,99):2*n odd=@even+1
// run:
// run resident:
void interleaved(int n, int *even, int *odd) {
  #pragma omp parallel for
  for (int i = 0; i < n; i++) {
    even[2*i] += 1;
    odd[2*i] -= 1;
  }
}

// run: n=1501 index=permutation:n x=random:n y=@x
// explain: serial overlap
void gather_in_place(int n, const int *index, const float *x, float *y) {
  #pragma omp parallel for
  for (int i = 0; i < n; i++) y[i] = x[index[i]];
}

static void increment(int n, const int *from, int *to) {
  #pragma omp parallel for
  for (int i = 0; i < n; i++) to[i] = from[i] + 1;
}

// run: n=1501 x=random(-99,99):2*n
// explain: serial overlap
void overlap_between_functions(int n, int *x) {
  increment(n, x, x + n);
  increment(n, x, x);
  increment(n, x + 2, x + 3);
}

/* Whether iterations depend on each other is known only at the call. */
// args: n=1501 x=random(-99,99):2*n
// run: distance=n
// run: distance=0
void distance_known_at_the_call(int n, int distance, int *x) {
  #pragma omp parallel for
  for (int i = 0; i < n; i++) x[i + distance] = x[i] + 1;
}

// args: n=1501 source=random:n+1 target=poison:n
// run:
// run: source=random:n
// refuse: source elements
// run: target=poison:n-1
// refuse: target elements
// run resident: target=poison:0
// refuse: target elements
// run: n=0 source=random:0
void short_arrays(int n, const float *source, float *target) {
  #pragma omp parallel for
  for (int i = 0; i < n; i++) target[i] = source[i + 1];
}

// args: n=37 m=19 pitch=24 grid=poison:(n-1)*pitch+m
// run: first=0
// run: first=1
// refuse: grid elements
// run: first=-1
// refuse: grid
// run: first=0 pitch=1073741824 grid=poison:999
// refuse: grid elements
void short_matrix(int n, int m, long pitch, int first, short *grid) {
  #pragma omp parallel for
  for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++) grid[first + i*pitch + j] = i - j;
}

// args: n=1501 key=random:n y=poison:n
// run: table=random:256
// run: table=random:200
// refuse: table elements
void short_table(int n, const uint8_t *key, const int *table, int *y) {
  #pragma omp parallel for
  for (int i = 0; i < n; i++) y[i] = table[key[i]];
}

// run: at=4 values=random(1,9):5
// run: at=5 values=random(1,9):5
// refuse: values elements
int short_in_sequential_code(int at, const int *values) {
  return values[at];
}

// run checked: n=99 index=random(0,n):n*9 target=poison:n
// refuse: target elements
void stray_index(int n, const int *index, int *target) {
  #pragma omp parallel for
  for (int i = 0; i < 9 * n; i++) target[index[i]] = 1;
}

// run racy: n=5 text=random(1,9):40
// refuse: text elements
int search_without_an_end(int n, const int *text) {
  int total = 0;
  #pragma omp parallel for reduction(+:total)
  for (int i = 0; i < n; i++) {
    long at = i;
    while (text[at] != 0) at++;
    total += at;
  }
  return total;
}
