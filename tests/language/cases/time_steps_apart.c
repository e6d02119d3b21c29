/* Time loops whose steps cannot be fused, and the reason that each is given. */
#include <string.h>

#define SWAP(a, b) { int *spare = a; a = b; b = spare; }
#define STEPS for (int t = 0; t < 8; t++)
#define INNER_CELLS for (int i = 1; i < n - 1; i++) for (int j = 1; j < m - 1; j++)
#define AROUND (u[(i-1)*m + j] - u[(i+1)*m + j] + u[i*m + j-1] - u[i*m + j+1])

// args cpu: n=36 m=40 u=random(-9,9):n*m v=random(-9,9):n*m
// run: n=20
// explain: fused: grid small
// run: n=200 m=12
// explain: fused: rows under 16
// run: u=random(-9,9):n*m+90 v=@u+90
// explain: fused: serial
void plain(int n, int m, int *u, int *v) {
  STEPS {
    #pragma omp parallel for
    INNER_CELLS v[i*m + j] = AROUND % 1009;
    SWAP(u, v)
  }
}

// args cpu: n=36 m=40 u=random(-9,9):n*m v=random(-9,9):n*m
// run:
// explain: fused: 't' changes step
void changing_scalar(int n, int m, int *u, int *v) {
  STEPS {
    #pragma omp parallel for
    INNER_CELLS v[i*m + j] = AROUND + t;
    SWAP(u, v)
  }
}

// args cpu: n=36 m=40 u=random(-9,9):n*m v=random(-9,9):n*m
// run:
// explain: fused: host stores
void host_store(int n, int m, int *u, int *v) {
  STEPS {
    #pragma omp parallel for
    INNER_CELLS v[i*m + j] = AROUND;
    v[99] = t;
    SWAP(u, v)
  }
}

// args cpu: n=36 m=40 u=random(-9,9):n*m v=random(-9,9):n*m
// run:
// explain: fused: run past rows
void rows_run_over(int n, int m, int *u, int *v) {
  STEPS {
    #pragma omp parallel for
    for (int i = 2; i < n - 2; i++)
      for (int j = 0; j < m; j++) v[i*m + j] = AROUND;
    SWAP(u, v)
  }
}

// args cpu: n=36 m=40 u=random(-9,9):n*m v=random(-9,9):n*m
// run:
// explain: fused: host reads result
int summed(int n, int m, int *u, int *v) {
  int sum = 0;
  STEPS {
    #pragma omp parallel for reduction(+: sum)
    INNER_CELLS sum += v[i*m + j] = AROUND;
    SWAP(u, v)
  }
  return sum;
}

// args cpu: n=36 m=40 u=random(-9,9):n*m v=random(-9,9):n*m from=permutation:m
// run:
// explain: fused: index 'u' fixed offset
void gathered(int n, int m, int *u, int *v, const int *from) {
  STEPS {
    #pragma omp parallel for
    INNER_CELLS v[i*m + j] = AROUND + u[from[j]];
    SWAP(u, v)
  }
}

// args cpu: n=36 m=40 u=random(-9,9):n*m v=random(-9,9):n*m c=random(0,9):n*m
// run:
// explain: fused: 'c' another order
void transposed(int n, int m, int *u, int *v, const int *c) {
  STEPS {
    #pragma omp parallel for
    INNER_CELLS v[i*m + j] = AROUND + c[j*n + i];
    SWAP(u, v)
  }
}

// args cpu: n=36 m=40 u=random(-9,9):n*m v=random(-9,9):n*m c=random(1,3):n*m
// run:
// explain: fused: divides integers
void divided(int n, int m, int *u, int *v, const int *c) {
  STEPS {
    #pragma omp parallel for
    INNER_CELLS v[i*m + j] = AROUND / c[i*m + j];
    SWAP(u, v)
  }
}

// args cpu: n=36 m=40 u=random(-9,9):n*m v=random(-9,9):n*m
// run:
// explain: fused: inner length varies
void varying_inner_loop(int n, int m, int *u, int *v) {
  STEPS {
    #pragma omp parallel for
    INNER_CELLS {
      int sum = AROUND;
      for (int k = 0; k < (u[i*m + j] & 3); k++) sum ^= sum >> 1;
      v[i*m + j] = sum;
    }
    SWAP(u, v)
  }
}

// args cpu: n=36 m=40 u=random(-9,9):n*m v=random(-9,9):n*m
// run:
// explain: fused: local array
void local_array(int n, int m, int *u, int *v) {
  STEPS {
    #pragma omp parallel for
    INNER_CELLS {
      const int near[2] = {AROUND, u[i*m + j]};
      v[i*m + j] = near[u[i*m + j] & 1];
    }
    SWAP(u, v)
  }
}

// args cpu: n=36 m=40 u=random(-9,9):n*m v=random(-9,9):n*m
// run:
// explain: fused: fewer dimensions
void edge_loop(int n, int m, int *u, int *v) {
  STEPS {
    #pragma omp parallel for
    INNER_CELLS v[i*m + j] = AROUND;
    #pragma omp parallel for
    for (int j = 0; j < m; j++) v[j] = 1;
    SWAP(u, v)
  }
}

// args cpu: n=36 m=64 u=random(-9,9):n*m v=random(-9,9):n*m
// run:
// explain: fused: only part grid
void part_of_the_grid(int n, int m, int *u, int *v) {
  STEPS {
    #pragma omp parallel for
    INNER_CELLS v[i*m + j] = AROUND;
    #pragma omp parallel for
    for (int i = 0; i < n; i++)
      for (int j = 0; j < 20; j++) u[i*m + j] = v[i*m + j] + 1;
  }
}

// args cpu: n=36 m=40 u=random(-9,9):n*m v=random(-9,9):n*m
// run:
// explain: fused: copies whole
void partial_copy(int n, int m, int *u, int *v) {
  STEPS {
    #pragma omp parallel for
    INNER_CELLS v[i*m + j] = AROUND;
    memcpy(u, v, sizeof(int) * (n - 3) * m);
  }
}

// args cpu: n=36 m=40 u=random(-9,9):n*m v=random(-9,9):n*m
// run:
// explain: fused: no step uses
void no_feedback(int n, int m, int *u, int *v) {
  STEPS {
    #pragma omp parallel for
    INNER_CELLS v[i*m + j] = AROUND;
  }
}

// args cpu: n=36 m=40 u=random(-9,9):n*m v=random(-9,9):n*m
// run:
// explain: fused: another loop between
int residual(int n, int m, int *u, int *v) {
  int most = 0;
  STEPS {
    #pragma omp parallel for
    INNER_CELLS v[i*m + j] = AROUND;
    most = 0;
    #pragma omp parallel for reduction(max: most)
    for (int i = 0; i < n*m; i++) most = v[i] > most ? v[i] : most;
    if (most == 0) break;
    SWAP(u, v)
  }
  return most;
}
