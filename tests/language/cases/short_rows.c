/* Adjacent elements of one point, which a lane may move as vectors. */

// args: pairs=random(0,n-1):2*n q=whole(-9,9):6*n out=poison:4*n
// run: n=301
// run skewed: n=301
void rows_through_a_map(int n, int pairs[][2], float q[][6], float out[][4]) {
  #pragma omp parallel for
  for (int i = 0; i < n; i++) {
    const float *a = q[pairs[i][0]], *b = q[pairs[i ^ (i < n - 1)][1]];
    out[i][3] = a[0] * b[1] + a[1];
    out[i][0] = a[3] > 0 ? a[2] : b[0];
    out[i][1] = a[4] - a[5];
    if (a[0] > 0) out[i][2] = b[4] + b[5];
  }
}

/* Loads and stores must not pass each other where the arrays are the same, or overlap. */
// args: n=301 from=random(0,99):8*n+2
// run: to=random(0,99):8*n
// run: to=@from
// run: to=@from+2
void rows_in_place(int n, const unsigned *from, unsigned *to) {
  #pragma omp parallel for
  for (int i = 0; i < n; i++) {
    const unsigned *a = from + 8 * i;
    unsigned *b = to + 8 * i;
    b[0] = a[0] + a[3];
    b[1] = a[1] - a[0];
    b[2] = a[2] + a[1];
    b[3] = a[3] + 1;
    b[5] = a[5] * 2;
    b[4] = a[4] + 3;
    b[7] = a[6];
    b[6] = a[7] + a[4];
  }
}

// args: a=whole(-9,9):2*n b=@a
// run: n=1000
void row_spelt_in_two_ways(long n, float *a, float *b) {
#pragma omp parallel for
  for (long i = 0; i < n; i++) {
    a[2 * i] = b[2 * i + 1] + 1;
    a[(i << 1) + 1] = b[i << 1] + 2;
  }
}

// args: o=random(0,0):2 a=whole(2,9):2*n
// run: n=1000
void row_through_a_changing_index(long n, const int *o, float *a) {
#pragma omp parallel for
  for (long i = 0; i < n; i++) {
    long j = 2 * i + o[0];
    a[j] = 1;
    float t = a[2 * i + o[1]];
    if (n > 0) j++;
    a[j] = t;
  }
}
