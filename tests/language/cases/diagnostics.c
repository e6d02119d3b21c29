// Refusals of analysis that no other topic provokes.

// refuse: merged operator
double merged_but_read(int n, double* x) {
  double total = 0;
#pragma omp parallel
  {
    double own = 0;
#pragma omp for
    for (int i = 0; i < n; i++) {
      own += x[i];
      x[i] = own;  // refused
    }
#pragma omp critical
    total += own;
  }
  return total;
}

// refuse: choose before
void array_chosen_inside(int n, const int* which, int* a, int* b) {
#pragma omp parallel for
  for (int i = 0; i < n; i++) {  // refused
    int* p = a;
    for (int k = 0; k < which[i]; k++) {
      p[i] = k;
      p = b;
    }
  }
}

// refuse: listed elements operator
void tally_that_is_read(int n, int* h, int* x) {
#pragma omp parallel for reduction(+ : h[ : 4])  // refused
  for (int i = 0; i < n; i++) {
    h[x[i] & 3] += h[0];
  }
}

// run large: n=2 m=100000000 x=random:n
// refuse: iteration own MiB
void huge_private_array(int n, int m, double* x) {
#pragma omp parallel for
  for (int i = 0; i < n; i++) {
    double room[m];
    for (int k = 0; k < m; k++) {
      room[k] = x[i] + k;
    }
    x[i] = room[m / 2];
  }
}
