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
