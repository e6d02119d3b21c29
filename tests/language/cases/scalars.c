/* Which scalars are private, and what they hold after a loop. */

// args: x=random(-99,99):n y=poison:n
// run: n=2501
// run large: n=300007
void private_without_a_clause(int n, const int *x, int *y) {
  int i, k, t, sign;
  #pragma omp parallel for
  for (i = 0; i < n; i++) {
    if (x[i] < 0) sign = -1;
    else sign = 1;
    t = 0;
    for (k = 0; k < 3; k++) t += sign * x[i] + k;
    y[i] = t;
  }
}

// args: x=random(-99,99):n y=poison:n
// run: n=0
// run: n=1
// run: n=2501
// run large: n=300007
int first_and_last_private(int n, const int *x, int *y) {
  int i = -7, offset = 5, last = -3;
  #pragma omp parallel for firstprivate(offset) lastprivate(i, last)
  for (i = 1; i < n; i += 3) {
    last = x[i] + offset;
    y[i] = last;
  }
  return i * 1000 + last;
}

// args: x=random(0,999):n r=poison:3
// run: n=0 below=5
// run: n=2501 below=0
// run: n=2501 below=5
// run: n=2501 below=1000
// run large: n=300007 below=1
void serially_last_write(int n, int below, const int *x, double *r) {
  int where = -1;
  double value = 0.5;
  char always = 'x';
  #pragma omp parallel for
  for (int i = 0; i < n; i++) {
    always = x[i] & 63;
    if (x[i] < below) {
      where = i;
      value = x[i] + i * 0.25;
    }
  }
  r[0] = where; r[1] = value; r[2] = always;
}

/* Serially last is not the largest counter here, nor the last in memory. */
// args: a=random(0,99):n*m
// run: n=37 m=67
// run large: n=500 m=301
int last_write_in_a_nest(int n, int m, const int *a) {
  int found = -1;
  #pragma omp parallel for
  for (int j = m - 1; j >= 0; j--)
    for (int i = 0; i < n; i++)
      if (a[i*m + j] < 9) found = i * m + j;
  return found;
}

// args: a=random(0,99):n*m y=poison:n
// run: n=19 m=301
// run: n=19 m=0
void last_write_in_a_row(int n, int m, const int *a, int *y) {
  #pragma omp parallel for
  for (int i = 0; i < n; i++) {
    int found = -1, t = -2;
    for (int j = 0; j < m; j++) {
      t = a[i*m + j];
      if (t == 0) found = j;
    }
    y[i] = found * 100 + t;
  }
}

// args: x=random(0,40):n
// run: n=1501
// run large: n=100003
int changed_flag(int n, int *x) {
  int rounds = 0, changed;
  do {
    changed = 0;
    #pragma omp parallel for
    for (int i = 0; i < n; i++)
      if (x[i] > 1) {
        x[i] /= 2;
        changed = 1;
      }
    rounds++;
  } while (changed);
  return rounds;
}

// args racy: key=random(0,40):n seen=all(0):50 any=all(0):1
// run: n=1501
// run large: n=100003
void stores_of_the_same_value(int n, const int *key, char *seen, int *any) {
  #pragma omp parallel for
  for (int i = 0; i < n; i++) {
    seen[key[i]] = 1;
    if (key[i] == 3) *any = 1;
  }
}

// args racy: start=sorted(0,3*n):n+1 edge=random(0,n-1):3*n level=all(-1):n
// run: n=301
// run large: n=50021
int breadth_first_search(int n, const int *start, const int *edge, int *level) {
  int depth = 0, more = 1;
  for (int v = 0; v < 5; v++) level[v] = 0;
  for (; more; depth++) {
    more = 0;
    #pragma omp parallel for
    for (int v = 0; v < n; v++)
      if (level[v] == depth)
        for (int e = start[v]; e < start[v + 1]; e++)
          if (level[edge[e]] < 0) {
            level[edge[e]] = depth + 1;
            more = 1;
          }
  }
  return depth;
}

// run: n=37 m=131 a=random:n*m y=poison:n
// explain: serial
void marked_inner_loop_without_a_clause(int n, int m, const float *a, float *y) {
  #pragma acc parallel loop
  for (int i = 0; i < n; i++) {
    float s = 0;
    #pragma acc loop vector
    for (int j = 0; j < m; j++) s += a[i*m + j];
    y[i] = s;
  }
}

/* Launches are asynchronous, but each must see the scalars as they were. */
// run resident: n=1501 y=all(1):n
void scalars_change_between_launches(int n, unsigned *y) {
  unsigned k = 1;
  for (int t = 0; t < 40; t++) {
    #pragma omp parallel for
    for (int i = t; i < n; i++) y[i] = y[i] * 3 + k;
    k = k * 5 + t;
    n -= 7;
  }
}

/* With a bound that some rows miss, serial C keeps the previous row's index. */
// args: n=301 m=7 a=random(0,99):n*m nearest=poison:n
// run: bound=100
// explain: parallel
// run: bound=9
// explain: serial before
void private_set_by_a_search(int n, int m, int bound, const int *a, int *nearest) {
  int index = -1;
  #pragma omp parallel for private(index)
  for (int i = 0; i < n; i++) {
    int least = bound;
    for (int j = 0; j < m; j++)
      if (a[i*m + j] < least) { least = a[i*m + j]; index = j; }
    nearest[i] = index;
  }
}

/* The next round's search does not count as a read of this one's index. */
// args: n=301 m=7 a=random(0,99):n*m found=poison:3*n+3
// run: bound=100
// explain: parallel
// run: bound=9
void private_search_in_a_time_loop(int n, int m, int bound, const int *a, int *found) {
  int index = 0, best;
  for (int round = 0; round < 3; round++) {
    #pragma omp parallel
    #pragma omp single private(best)
    {
      for (int j = 0, most = -1; j < m; j++)
        if (a[round*m + j] > most) { most = a[round*m + j]; best = j; }
      found[3*n + round] = best;
    }
    #pragma omp parallel for private(index)
    for (int i = 0; i < n; i++) {
      int least = bound;
      for (int j = 0; j < m; j++)
        if (a[i*m + j] < least) { least = a[i*m + j]; index = j; }
      found[round*n + i] = index;
    }
  }
}

/* ---- Flags that only save work ---- */

// args: a=random(0,999):n
// run: n=5003 key=7 found=0
// explain: parallel
// run: n=5003 key=-1 found=0
// run: n=5003 key=7 found=9
// run: n=0 key=7 found=0
int flag_skips_the_test(int n, int key, int found, const int *a) {
  #pragma omp parallel for
  for (int i = 0; i < n; i++)
    if (!found && a[i] == key) found = 1;
  return found;
}

// args: a=random(0,999):n*m
// run: n=67 m=131 key=7
// explain: parallel
// run: n=67 m=131 key=-1
// run: n=3 m=0 key=7
int flag_skips_rows(int n, int m, int key, const int *a) {
  int i, j, absent = 1, found = 0;
  #pragma omp parallel for private(j) reduction(&&:absent)
  for (i = 0; i < n; i++) {
    if (!absent) continue;
    for (j = 0; j < m; j++)
      if (a[i*m + j] == key) absent = 0;
  }
  #pragma omp parallel for collapse(2) shared(found)
  for (i = 0; i < n; i++)
    for (j = 0; j < m; j++)
      if (!found && a[i*m + j] == key + 1) found = 4;
  return absent + found;
}

/* Within an iteration, the flag keeps a bad index from being used. */
// args: n=1001 a=random(1,99):n
// run: at=random(-5,1000):n
// run: at=permutation:n
int flag_guards_a_load(int n, const int *at, const int *a) {
  int bad = 0;
  #pragma omp parallel for
  for (int i = 0; i < n; i++) {
    if (at[i] < 0) bad = 1;
    if (!bad && a[at[i]] == 0) bad = 1;
  }
  return bad;
}

/* Clauses that an assignment agrees with. */
// args: x=random(-9,9):n
// run: n=1001
// run: n=0
long assignments_under_a_reduction(int n, const int *x) {
  int last = -1, product = 3;
  float all = 2;
  #pragma omp parallel for reduction(max:last) reduction(*:product) reduction(&&:all)
  for (int i = 0; i < n; i++) {
    if (x[i] > 0) last = i;
    product *= 0;
    all = all && 0;
  }
  return 10L * last + product + (int)all;
}

// args: n=301 x=random(-9,9):n y=poison:n
// run:
int single_with_copies(int n, const int *x, int *y) {
  int t = 5, bias = 2, w[3];
  #pragma omp parallel
  {
    #pragma omp single private(t, w) firstprivate(bias)
    {
      t = x[0] + bias;
      for (int k = 0; k < 3; k++) w[k] = t * k;
      y[0] = w[(n + t + 9) % 3];
    }
    #pragma omp for
    for (int i = 1; i < n; i++) y[i] = x[i] + y[0];
  }
  return bias;
}
