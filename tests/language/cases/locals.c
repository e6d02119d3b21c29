// Local arrays, structs, tables and file-scope variables inside parallel loops.
#include <stdlib.h>

typedef struct {
  double x;
  int id;
  float mass;
  unsigned char alive;
} Particle;

typedef struct {
  int count;
  double terms[6];
} Series;

static const int kStep[5] = {0, 1, -1, 2, -2};
static const int kMirror[5] = {0, 2, 1, 4, 3};
static const float kWeight[5] = {0.5f, 0.25f, 0.125f, 2.0f, 4.0f};

static int row, column;
static int latest;
static double work[40], temporary;

// args exact: src=random:5*n wall=random(0,1):n dst=poison:5*n
// run: n=0
// run: n=301
void lattice(int n, const float *src, const char *wall, float *dst) {
#pragma omp parallel for
  for (int i = 0; i < n; i++) {
    float f[5], density = 0;
    for (int q = 0; q < 5; q++) {
      f[q] = src[q * n + (i + n + kStep[q]) % n];
      density += f[q];
    }
    for (int q = 0; q < 5; q++) {
      dst[q * n + i] = wall[i] ? f[kMirror[q]] : f[q] + kWeight[q] * density;
    }
  }
}

static void solve(double m[3][3], double *v) {
  for (int p = 0; p < 3; p++) {
    for (int r = p + 1; r < 3; r++) {
      const double factor = m[r][p] / m[p][p];
      for (int c = p; c < 3; c++) {
        m[r][c] -= factor * m[p][c];
      }
      v[r] -= factor * v[p];
    }
  }
}

// run exact: n=77 blocks=random:9*n v=random:3*n
void eliminate_blocks(int n, const double *blocks, double *v) {
  double m[3][3];
#pragma omp parallel for private(m)
  for (int i = 0; i < n; i++) {
    for (int k = 0; k < 9; k++) {
      m[k / 3][k % 3] = blocks[9 * i + k] + (k % 4 == 0 ? 4 : 0);
    }
    solve(m, v + 3 * i);
  }
}

static void accumulate(double *moments, double x) {
  moments[0] += x;
  moments[1] += x * x;
}

// run: n=1001 x=whole(-9,9):n out=whole(0,5):2
void merged_moments(int n, const double *x, double *out) {
#pragma omp parallel
  {
    double moments[2] = {0, 0};
#pragma omp for
    for (int i = 0; i < n; i++) {
      accumulate(moments, x[i]);
    }
#pragma omp critical
    for (int k = 0; k < 2; k++) {
      out[k] += moments[k];
    }
  }
}

// run: n=5003 x=random:n bins=random(0,9):256
// explain: copies own
void merged_histogram(int n, const unsigned char *x, int *bins) {
#pragma omp parallel
  {
    int own[256] = {0};
#pragma omp for nowait
    for (int i = 0; i < n; i++) {
      own[x[i]]++;
    }
#pragma omp critical
    for (int b = 0; b < 256; b++) {
      bins[b] += own[b];
    }
  }
}

// args: x=random:n+6 median=poison:n
// run: n=1003
// explain: own 'window'
void running_median(int n, const float *x, float *median) {
#pragma omp parallel for
  for (int i = 0; i < n; i++) {
    float window[7];
    for (int k = 0; k < 7; k++) {
      int at = k;
      for (; at > 0 && window[at - 1] > x[i + k]; at--) {
        window[at] = window[at - 1];
      }
      window[at] = x[i + k];
    }
    median[i] = window[3];
  }
}

// args exact: d=random:n*m
// run: n=130 m=1
// run: n=70 m=37
// explain: parallel own 'carry'
void tridiagonal_rows(int n, int m, double *d) {
#pragma omp parallel
  {
    double *carry = malloc(m * sizeof *carry);
#pragma omp for
    for (int i = 0; i < n; i++) {
      carry[0] = d[i * m];
      for (int j = 1; j < m; j++) {
        carry[j] = d[i * m + j] - 0.5 * carry[j - 1];
      }
      for (int j = 0; j < m; j++) {
        d[i * m + j] = carry[m - 1 - j];
      }
    }
    free(carry);
  }
}

// run: n=90 m=11 a=random(0,3):n*m b=random(0,3):m distance=poison:n
void edit_distances(int n, int m, const char *a, const char *b, int *distance) {
#pragma omp parallel for
  for (int i = 0; i < n; i++) {
    int even[m + 1], odd[m + 1];
    int *above = even, *here = odd;
    for (int c = 0; c <= m; c++) {
      above[c] = c;
    }
    for (int r = 1; r <= m; r++) {
      here[0] = r;
      for (int c = 1; c <= m; c++) {
        const int gap = 1 + (above[c] < here[c - 1] ? above[c] : here[c - 1]);
        const int swap = above[c - 1] + (a[i * m + r - 1] != b[c - 1]);
        here[c] = gap < swap ? gap : swap;
      }
      int *done = above;
      above = here;
      here = done;
    }
    distance[i] = above[m];
  }
}

// args: starts=sorted(0,400):n+1 x=random:400
// run: n=33
void reverse_rows(int n, const int *starts, float *x) {
#pragma omp parallel for
  for (int i = 0; i < n; i++) {
    const int length = starts[i + 1] - starts[i];
    float copy[length + 1];
    for (int k = 0; k < length; k++) {
      copy[k] = x[starts[i] + k];
    }
    for (int k = 0; k < length; k++) {
      x[starts[i] + k] = copy[length - 1 - k];
    }
  }
}

// args: x=random:n*m y=poison:n
// run: n=9 m=20
// run: n=9 m=21
// refuse: 'copy' 20
void overrun(int n, int m, const int *x, int *y) {
#pragma omp parallel for
  for (int i = 0; i < n; i++) {
    int copy[20];
    for (int k = 0; k < m; k++) {
      copy[k] = x[i * m + k];
    }
    y[i] = copy[i % m];
  }
}

// What one iteration leaves in its thread's array, the next one reads.
// run: n=200 x=random(0,63):n seen=poison:n
// explain: serial 'last'
void carried_by_thread(int n, const int *x, int *seen) {
  int last[64] = {0};
#pragma omp parallel for firstprivate(last)
  for (int i = 0; i < n; i++) {
    seen[i] = last[x[i]];
    last[x[i]] = i;
  }
}

// run: n=50 m=7 x=random(-99,99):n*m y=poison:n
// explain: parallel own 'padded'
void partly_overwritten(int n, int m, const int *x, int *y) {
  int padded[40];
  for (int k = 0; k < 40; k++) {
    padded[k] = k;
  }
#pragma omp parallel for firstprivate(padded)
  for (int i = 0; i < n; i++) {
    for (int k = 0; k < m; k++) {
      padded[k] = x[i * m + k];
    }
    y[i] = padded[i % 40];
  }
}

// refuse: private(work)
void shared_work_array(int n, int m, double *x) {
#pragma omp parallel for
  for (int i = 0; i < n; i++) {
    for (int k = 0; k < m; k++) {
      work[k] = x[i * m + k];  // refused
    }
    for (int k = 0; k < m; k++) {
      x[i * m + k] = work[m - 1 - k];
    }
  }
}

// globals: latest
// run: n=23 m=40 x=random:n*m latest=-1
void file_scope_counters(int n, int m, double *x) {
#pragma omp parallel for private(column, work)
  for (row = 0; row < n; row++) {
    for (column = 0; column < m; column++) {
      work[column] = x[row * m + column];
    }
    for (column = 0; column < m; column++) {
      x[row * m + column] = work[m - 1 - column];
    }
    if (work[0] > 0.5) {
      latest = row;
    }
  }
}

// With no clause, the module's variables get their serially last values.
// globals: row column temporary latest
// args exact: x=random:n*m y=poison:n*m row=-1 column=-1 temporary=7 latest=-1
// run: n=0 m=3
// run: n=3 m=0
// run: n=37 m=150
// explain: 'row', 'column'
void file_scope_temporaries(int n, int m, const double* x, double* y) {
#pragma omp parallel for
  for (row = 0; row < n; row++) {
    for (column = 0; column < m; column++) {
      temporary = 2 * x[row * m + column];
      y[row * m + column] = temporary * temporary;
      if (temporary > 1.9) {
        latest = row * m + column;
      }
    }
  }
}

// Each stores members that no other reads, and leaves the rest as they were.
// args exact: p=random:n
// run: n=131
// explain: parallel
void update_members(int n, Particle *p) {
#pragma omp parallel for
  for (int i = 0; i < n; i++) {
    p[i].mass = 0;
    for (int j = 0; j < n; j++) {
      p[i].mass += (float)(p[j].x - p[i].x) * (p[j].id & 3);
    }
    p[i].alive = p[i].mass > 0;
  }
}

// refuse: 'p.x' next
void shift_member(int n, Particle *p) {
#pragma omp parallel for
  for (int i = 1; i < n; i++) {
    p[i].x = p[i - 1].x + p[i - 1].id;  // refused
  }
}

static Particle moved(Particle p, double step) {
  p.x += step * p.mass;
  p.id ^= 1;
  return p;
}

// args exact: n=100 step=0.5 in=random:n+1 out=poison:n
// run:
// run: out=@in
// explain: parallel
// run: out=@in+1
// explain: serial overlap
// run: n=101 in=random:100
// refuse: 'in' 100
void copy_structs(int n, double step, const Particle *in, Particle *out) {
#pragma omp parallel for
  for (int i = 0; i < n; i++) {
    out[i] = moved(in[i], step);
  }
}

// run exact: n=67 s=random:n s.count=random(0,6) p=random:8 p.mass=whole(0,9) p.id=all(-1)
void member_arrays(int n, Series *s, Particle *p) {
#pragma omp parallel for
  for (int i = 0; i < n; i++) {
    Particle pair[2] = {{1, 2, 3, 0}, {4, 5, 6, 1}};
    pair[i % 2].id += i;
    for (int k = 0; k < s[i].count; k++) {
      s[i].terms[k] += pair[k % 2].x * pair[k % 2].id;
    }
#pragma omp atomic
    p[i % 8].mass += pair[1].mass;
  }
}

// run exact: n=40 m=9 pitch=48 image=random:n*12 bits=poison:n
void pitched_rows(int n, int m, int pitch, float *image, unsigned *bits) {
#pragma omp parallel for
  for (int i = 0; i < n; i++) {
    float *line = (float *)((char *)image + i * pitch);
    for (int j = 0; j < m; j++) {
      line[j] += 1;
    }
    union {
      float real;
      unsigned whole;
    } both;
    both.real = line[0];
    bits[i] = both.whole;
  }
}

static float cost(float x) {
  if (x < 0) {
    return -2 * x;
  }
  const float square = x * x;
  return square > 0.5f ? square : 0.25f;
}

// The helper is inlined twice, with temporaries of its own each time.
// run exact: n=333 x=random:n out=poison:3
void reduce_through_helper(int n, const float *x, float *out) {
  float most = 0, least = 9, any = 0;
#pragma omp parallel for reduction(max : most) reduction(min : least) reduction(|| : any)
  for (int i = 0; i < n; i++) {
    most = most > cost(x[i]) ? most : cost(x[i]);
    if (cost(x[i]) < least) {
      least = cost(x[i]);
    }
    any = any || x[i] > 0.99f;
  }
  out[0] = most;
  out[1] = least;
  out[2] = any;
}

// Unrolled, the stores lie a constant distance apart, which is no dependence while n is 2.
// run: n=2 out=poison:10 x=random:2
void short_rows(int n, const float *x, float (*out)[2]) {
#pragma omp parallel for
  for (int i = 0; i < n; i++) {
    for (int q = 0; q < 5; q++) {
      out[q][i] = kWeight[q] * x[i];
    }
    for (int q = 0; q < n; q++) {
      if (sizeof *x == 4) {
        break;
      }
      out[q][i] = x[q];
    }
  }
}

// refuse: extreme 'best' second loop
int place_of_best(int n, const float* x) {
  float best = 0;
  int place = 0;
#pragma omp parallel for reduction(max : best)
  for (int i = 0; i < n; i++) {
    if (x[i] > best) {  // refused
      best = x[i];
      place = i;
    }
  }
  return place;
}
