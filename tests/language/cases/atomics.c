/* Every form and width of atomic. Each result is the same for any order of the operations. */
#include <stdint.h>

// args: x=random:n bins=random(0,9):256
// run: n=0
// run: n=5003
// run: n=1501 x=all(7):n
// run large resident: n=1000003
void histogram(int n, const uint8_t *x, unsigned *bins) {
  #pragma omp parallel for
  for (int i = 0; i < n; i++) {
    #pragma omp atomic
    bins[x[i]]++;
  }
}

// args: x=random:n r=random:8
// run: n=701
// run large: n=100003
void update_operators(int n, const uint32_t *x, uint32_t *r) {
  #pragma omp parallel for
  for (int i = 0; i < n; i++) {
    #pragma omp atomic update
    r[0] -= x[i];
    #pragma omp atomic
    r[1] = (x[i] | 1) * r[1];
    #pragma omp atomic
    r[2] &= x[i] | 0xFF00FF00;
    #pragma omp atomic
    r[3] = r[3] | (x[i] & 0xFF0);
    #pragma omp atomic seq_cst
    r[4] ^= x[i];
    #pragma omp atomic
    --r[5];
    if (i % 300 == 0 && i < 1000) {
      #pragma omp atomic
      r[6] >>= 1;
      #pragma omp atomic
      r[7] = 1000 - r[7];
    }
  }
}

/* Narrow elements share a word with their neighbours, and with the guard zones. */
// args: key=random(0,6):n b=random:7 s=random:7 l=random(-9,9):7 f=whole(0,9):7 d=whole(0,9):7
// run: n=701
// run skewed: n=701
// run large: n=50021
void every_width(int n, const int *key, uint8_t *b, int16_t *s, int64_t *l, float *f, double *d) {
  #pragma acc parallel loop
  for (int i = 0; i < n; i++) {
    #pragma acc atomic update
    b[key[i]] += 37;
    #pragma acc atomic
    s[key[i]] -= i;
    #pragma acc atomic
    l[key[i]] += (int64_t)i * -3000000011;
    #pragma acc atomic
    f[key[i]] += 0.5;
    #pragma acc atomic
    d[key[i]] = d[key[i]] - i;
  }
}

/* A compare-and-swap loop that compares values, not bits, never ends on NaN. */
// run: n=301 r=all(nan):1 s=all(1):1
void update_of_nan(int n, float *r, double *s) {
  #pragma omp parallel for
  for (int i = 0; i < n; i++) {
    #pragma omp atomic
    r[0] *= 2;
    #pragma omp atomic
    s[0] /= 2;
  }
}

// args: x=random(-9,9):n
// run: n=0
// run: n=2501
// run large: n=100003
long shared_scalar(int n, const int *x) {
  long count = 11;
  #pragma omp parallel for shared(count)
  for (int i = 0; i < n; i++)
    if (x[i] > 0) {
      #pragma omp atomic
      count += x[i];
    }
  return count;
}

/* Each form hands out every ticket once. Old and new values differ by one place. */
// args: next=all(1):4 taken=all(0):4*(n+2)
// run: n=701
// run large: n=100003
void capture_forms(int n, int *next, int *taken) {
  #pragma omp parallel for
  for (int i = 0; i < n; i++) {
    int a, b, c, d;
    #pragma omp atomic capture
    a = next[0]++;
    #pragma omp atomic capture
    b = next[1] += 1;
    #pragma omp atomic capture
    { c = next[2]; next[2] = next[2] + 1; }
    #pragma omp atomic capture
    { ++next[3]; d = next[3]; }
    taken[4*a] += 1;
    taken[4*b + 1] += 2;
    taken[4*c + 2] += 3;
    taken[4*d + 3] += 4;
  }
}

// args: x=random(-999,999):n kept=all(0):n
// run: n=2501
// run large: n=100003
int64_t compact(int n, const int *x, int *kept) {
  int count = 0;
  #pragma omp parallel for
  for (int i = 0; i < n; i++)
    if (x[i] > 0) {
      int slot;
      #pragma omp atomic capture
      slot = count++;
      kept[slot] = x[i];
    }
  int64_t squares = 0;
  #pragma omp parallel for reduction(+:squares)
  for (int i = 0; i < count; i++) {
    squares += kept[i] * kept[i];
    kept[i] = 1;
  }
  return squares + count;
}

/* Exchanges conserve the total. */
// run: n=701 cell=all(5):1
double exchange(int n, double *cell) {
  double total = 0;
  #pragma omp parallel for reduction(+:total)
  for (int i = 0; i < n; i++) {
    double old;
    #pragma omp atomic capture
    { old = *cell; *cell = i; }
    total += old;
  }
  total += *cell;
  *cell = 0;
  return total;
}

/* A read sees the old value or the new one, never half of each. */
// run: n=701 key=random(0,4):n cell=all(0):7 mark=all(0):7
int read_and_write(int n, const int *key, int64_t *cell, uint8_t *mark) {
  int whole = 0;
  #pragma omp parallel for reduction(+:whole)
  for (int i = 0; i < n; i++) {
    int64_t seen;
    #pragma omp atomic read
    seen = cell[key[i]];
    #pragma omp atomic write
    cell[key[i]] = -1;
    #pragma omp atomic write
    mark[key[i]] = key[i] + 1;
    whole += seen == 0 || seen == -1;
  }
  return whole;
}

/* Spreading the inner loop over lanes must not repeat the outer atomic. */
// args: a=random(-9,9):n*m columns=all(0):m rows=all(0):1
// run: n=19 m=301
// run large: n=300 m=1025
void atomics_in_a_nest(int n, int m, const int *a, int *columns, int *rows) {
  #pragma omp parallel for
  for (int i = 0; i < n; i++) {
    #pragma omp atomic
    rows[0]++;
    for (int j = 0; j < m; j++) {
      #pragma omp atomic
      columns[j] += a[i*m + j];
    }
  }
}
