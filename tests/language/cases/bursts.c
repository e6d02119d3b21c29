/* Several atomic additions at fixed distances, into arrays too large for private copies. Amounts
   are whole numbers, so their sums are exact in any order. */
#include <stdint.h>

// args: ends=sorted(0,m-1):n others=random(0,m-1):n flux=whole(-9,9):4*n sums=whole(-9,9):4*m
// run: n=0 m=2000
// run: n=333 m=2000
// run: n=333 m=2000 ends=all(1999):n others=all(0):n
// run large skewed: n=100003 m=700001
void both_ends_of_edges(int n, const int *ends, const int *others, const double *flux,
                        double *sums) {
  #pragma omp parallel for
  for (int e = 0; e < n; e++) {
    const double f[4] = {flux[4 * e], flux[4 * e + 1], flux[4 * e + 2], flux[4 * e + 3]};
    for (int k = 0; k < 4; k++) {
      #pragma omp atomic
      sums[4 * ends[e] + k] += f[k];
      #pragma omp atomic
      sums[4 * others[e] + k] -= f[k];
    }
  }
}

/* The distances are arguments, some are negative, and one addition repeats an element. The second
   burst has a condition, and the loop a reduction. */
// args: w=97 at=sorted(w,m-w-2):n x=whole(-9,9):n grid=whole(0,9):m counts=random(0,9):m
// run: n=301 m=20000
// run large: n=100003 m=5000000
// run cpu: n=100003 m=5000000 at=random(w,m-w-2):n
// explain: cache
int corners_of_cells(int n, int w, const int *at, const float *x, float *grid, int *counts) {
  int positive = 0;
  #pragma omp parallel for reduction(+ : positive)
  for (int i = 0; i < n; i++) {
    #pragma omp atomic
    grid[at[i] + 1] += x[i];
    #pragma omp atomic
    grid[at[i]] += 2 * x[i];
    if (x[i] > 0) {
      positive++;
      #pragma omp atomic
      counts[at[i]]++;
      #pragma omp atomic
      counts[at[i] + w] -= i;
    }
    #pragma omp atomic
    grid[at[i] - w] -= x[i];
    #pragma omp atomic
    grid[at[i] + w + 1] += 1;
    #pragma omp atomic
    grid[at[i]] += 3;
  }
  return positive;
}

/* Indices that are written alike differ once their variable has changed. */
// args: next=random(0,m-2):rows*columns sums=random(0,9):m
// run: rows=7 columns=37 m=15000
// run large: rows=301 columns=299 m=5000000
void index_that_moves(int rows, int columns, int *next, unsigned *sums) {
  #pragma omp parallel for collapse(2)
  for (int i = 0; i < rows; i++)
    for (int j = 0; j < columns; j++) {
      int at = next[i * columns + j];
      #pragma omp atomic
      sums[at] += i;
      #pragma omp atomic
      sums[at + 1] += j;
      next[i * columns + j] = at / 2;
      if (j % 3 == 0) at = next[i * columns + j];
      #pragma omp atomic
      sums[at + 1] += 5;
    }
}

/* A place that the loop also moves is data all the same, so its cell needs no check. */
// run: n=301 x=random(0,50):n field=whole(0,3):51
// explain: trusted
void cell_of_a_place(int n, float *x, const float *field) {
  #pragma omp parallel for
  for (int i = 0; i < n; i++) {
    const int cell = (int)x[i];
    x[i] += field[cell] - field[cell + 1];
  }
}
