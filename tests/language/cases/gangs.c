// Arrays that the lanes of a gang share.
#include <math.h>

#define TILE 8

// args: a=random:n*m b=poison:n*m
// run: n=0 m=5
// run: n=19 m=43
// run large: n=300 m=517
void tiled_transpose(int n, int m, const float *a, float *b) {
#pragma omp target teams distribute collapse(2)
  for (int top = 0; top < n; top += TILE) {
    for (int left = 0; left < m; left += TILE) {
      float tile[TILE][TILE + 1];
#pragma omp parallel for collapse(2)
      for (int r = 0; r < TILE; r++) {
        for (int c = 0; c < TILE; c++) {
          if (top + r < n && left + c < m) {
            tile[r][c] = a[(top + r) * m + left + c];
          }
        }
      }
#pragma omp parallel for collapse(2)
      for (int c = 0; c < TILE; c++) {
        for (int r = 0; r < TILE; r++) {
          if (top + r < n && left + c < m) {
            b[(left + c) * n + top + r] = tile[r][c];
          }
        }
      }
    }
  }
}

// run exact: n=43 a=random:n*n b=random:n*n c=poison:n*n
void tiled_product(int n, const float *a, const float *b, float *c) {
  float left[TILE][TILE], right[TILE][TILE], sums[TILE][TILE];
#pragma acc parallel loop gang collapse(2) private(left, right, sums)
  for (int y = 0; y < n; y += TILE) {
    for (int x = 0; x < n; x += TILE) {
      const int height = n - y < TILE ? n - y : TILE;
      const int width = n - x < TILE ? n - x : TILE;
#pragma acc loop vector collapse(2)
      for (int i = 0; i < TILE; i++) {
        for (int j = 0; j < TILE; j++) {
          sums[i][j] = 0;
        }
      }
      for (int z = 0; z < n; z += TILE) {
#pragma acc loop vector collapse(2)
        for (int i = 0; i < TILE; i++) {
          for (int j = 0; j < TILE; j++) {
            left[i][j] = i < height && z + j < n ? a[(y + i) * n + z + j] : 0;
            right[i][j] = j < width && z + i < n ? b[(z + i) * n + x + j] : 0;
          }
        }
#pragma acc loop vector collapse(2)
        for (int i = 0; i < TILE; i++) {
          for (int j = 0; j < TILE; j++) {
            for (int k = 0; k < TILE; k++) {
              sums[i][j] += left[i][k] * right[k][j];
            }
          }
        }
      }
#pragma acc loop worker
      for (int i = 0; i < height; i++) {
#pragma acc loop vector
        for (int j = 0; j < width; j++) {
          c[(y + i) * n + x + j] = sums[i][j];
        }
      }
    }
  }
}

// The barriers are in a loop that is not counted, and under a test.
// run exact: blocks=7 x=random:blocks*64 sums=poison:blocks
void tree_sums(int blocks, const double *x, double *sums) {
#pragma acc parallel loop gang
  for (int block = 0; block < blocks; block++) {
    double part[64];
#pragma acc loop vector
    for (int lane = 0; lane < 64; lane++) {
      part[lane] = x[block * 64 + lane];
    }
    if (part[63] > -0.5) {
      for (int half = 32; half > 0; half /= 2) {
#pragma acc loop vector
        for (int lane = 0; lane < half; lane++) {
          part[lane] += part[lane + half];
        }
      }
    }
    sums[block] = part[0];
  }
}

// args: x=random(0,15):n*m commonest=poison:n
// run: n=6 m=150 bins=16
long row_modes(int n, int m, int bins, const int *x, int *commonest) {
  long total = 0;
#pragma omp target teams distribute reduction(+ : total)
  for (int i = 0; i < n; i++) {
    int counts[bins];
#pragma omp parallel for
    for (int bin = 0; bin < bins; bin++) {
      counts[bin] = 0;
    }
#pragma omp parallel for
    for (int j = 0; j < m; j++) {
#pragma omp atomic
      counts[x[i * m + j]]++;
    }
    int most = 0;
#pragma omp parallel for reduction(max : most)
    for (int bin = 0; bin < bins; bin++) {
      if (counts[bin] > most) {
        most = counts[bin];
      }
    }
    commonest[i] = most;
    total += most;
  }
  return total;
}

/* Each branch holds a barrier, and ends with work for only some lanes. */
// run: n=23 x=random(-99,99):n*64 y=poison:n*64 sums=poison:n
void branches_that_end_a_gang(int n, const int *x, int *y, int *sums) {
  #pragma acc parallel loop gang
  for (int i = 0; i < n; i++) {
    int tile[64];
    if (x[i] % 5 == 0) continue;
    #pragma acc loop vector
    for (int j = 0; j < 64; j++) tile[j] = x[i*64 + j];
    if (i % 3 == 1) {
      int s = 0;
      #pragma acc loop vector reduction(+:s)
      for (int j = 0; j < 64; j++) s += tile[j];
      sums[i] = s;
    }
    if (i % 3 != 0) {
      #pragma acc loop vector
      for (int j = 0; j < 10; j++) y[i*64 + j] = tile[63 - j];
    }
  }
}

/* The loop's end comes from the variable that it sums into. */
// run: n=9 x=random(0,9):n*16 y=poison:n*16 sums=poison:n
void end_from_the_sum(int n, const int *x, int *y, unsigned *sums) {
  #pragma acc parallel loop gang
  for (int i = 0; i < n; i++) {
    int tile[16];
    unsigned s = 1;
    #pragma acc loop vector reduction(+:s)
    for (int j = 0; j < 16; j++) {
      tile[j] = x[i*16 + j];
      s += tile[j];
    }
    const int left_out = s & 3;
    #pragma acc loop vector reduction(+:s)
    for (int j = 0; j < 16 - left_out; j++) {
      s += tile[15 - j];
      y[i*16 + j] = tile[j];
    }
    sums[i] = s;
  }
}

/* The leader stores before the first barrier of a branch, and after the last. */
// run: n=16 x=random(0,9):n*33 y=random(0,9):n*33 firsts=poison:n lasts=poison:n
void stores_around_a_branch(int n, const long *x, long *y, long *firsts, long *lasts) {
  #pragma acc parallel loop gang
  for (int i = 0; i < n; i++) {
    long tile[33] = {2, 1};
    if ((i & 3) == 1) {
      firsts[i] = x[i];
      for (int k = (i & 3) - 1; k >= 0; k--) {
        for (int l = 0; l < 3; l++) {
          y[i*33 + 32 - l] = x[l];
          #pragma acc loop vector
          for (int j = 0; j < 11; j++) y[i*33 + l + j] += tile[j];
        }
      }
    }
    lasts[i] = x[i];
    if ((i & 3) > 1) continue;
    long s = 0;
    #pragma acc loop vector reduction(+:s)
    for (int j = 0; j < 33; j++) s += tile[j];
    lasts[i] += s;
  }
}

/* Both arms start with a barrier, and then with work for only some lanes. */
// run: n=9 x=random(0,9):n*32 y=poison:n*32 marks=poison:n
void arms_that_start_alike(int n, const int *x, int *y, int *marks) {
  #pragma acc parallel loop gang
  for (int i = 0; i < n; i++) {
    int tile[32];
    #pragma acc loop vector
    for (int j = 0; j < 32; j++) tile[j] = x[i*32 + j];
    if ((i & 3) != 2) {
      #pragma acc loop vector
      for (int j = 0; j < 15; j++) tile[j] += 4;
      marks[i] = 1;
    } else {
      for (int k = 0; k < 3; k++) {
        tile[0] = tile[2] + k;
        int most = 0;
        #pragma acc loop vector reduction(max:most)
        for (int j = 0; j < 32; j++) most = tile[j] > most ? tile[j] : most;
        marks[i] = most;
      }
    }
    #pragma acc loop vector
    for (int j = 0; j < 32; j++) y[i*32 + j] = tile[j];
  }
}

/* Teams without a row must not store after a loop that holds barriers and may have no trips. */
// args: x=whole(-9,9):64*17*8 z=whole(-9,9):64 marks=poison:64*n sums=poison:n*64
// run reorder: n=15 y=poison:n*64*3
void stores_after_a_loop(int n, const double *x, const double *z, double *marks, double *sums,
                         double *y) {
  for (int t = 0; t < n; t++) {
    #pragma omp target teams distribute
    for (int i = 0; i <= t; i++) {
      double s = 0;
      #pragma omp parallel for reduction(+:s)
      for (int j = t + 1; j < n; j++) {
        for (int k = 0; k < 8; k++) s += x[(i*17 + j)*8 + k];
        marks[i*n + j] = 1;
      }
      sums[t*64 + i] = s;
      double tile[3];
      #pragma omp parallel for
      for (int j = 0; j < 3; j++) {
        tile[j] = (int)(isnan(z[i]*s) || z[i]*s < -99 ? -99 : z[i]*s > 99 ? 99 : z[i]*s) % 10;
      }
      #pragma omp parallel for
      for (int j = 0; j < 3; j++) y[(t*64 + i)*3 + j] = tile[j];
    }
  }
}

/* The loop's end holds an index that is checked as the kernel runs. */
// run: n=9 x=random(0,9):n+2 sums=poison:n
void end_with_a_checked_index(int n, const int *x, int *sums) {
  #pragma acc parallel loop gang
  for (int i = 0; i < n; i++) {
    int tile[4] = {x[i], 1, 2, 3};
    int s = 0;
    for (int k = 0;; k++) {
      if (k >= 3) break;
      const int first = x[i + k] & 3;
      #pragma acc loop vector reduction(+:s)
      for (int j = first; j < 4; j++) s += tile[j];
      tile[1] += k;
    }
    sums[i] = s;
  }
}
