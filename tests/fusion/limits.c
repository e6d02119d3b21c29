/* Loops that could fuse, and should not. */

void crossed(int n, int *a, int *b) {
  #pragma omp parallel for
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) a[i * n + j] += 1;
  #pragma omp parallel for
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) b[j * n + i] += 2;
}

/* The second loop's index is checked as it runs. */
void checked(int n, const short *index, int *a, int *b) {
  #pragma omp parallel for
  for (int i = 0; i < n; i++) b[i] = i;
  #pragma omp parallel for
  for (int i = 0; i < n; i++) b[i] += a[index[i]];
}

/* The host needs each result at once. */
int eager(int n, int steps, int *a) {
  int step = 0;
  for (int sum = 1; step < steps && sum != 0; step++) {
    sum = 0;
    #pragma omp parallel for reduction(+ : sum)
    for (int i = 0; i < n; i++) sum += ++a[i];
  }
  return step;
}
