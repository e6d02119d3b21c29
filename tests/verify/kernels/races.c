// Loops that race, or go outside an array.

// call: n=5 x=values:3,1,4,1,5 bins=zeros:8
// fails: two iterations of the parallel loop at line 10 race on bins[1]; put the update under
// fails: races.c:11:
// fails: iteration i = 1 updates it
// fails: iteration i = 3 updates it
void histogram(int n, const int* x, int* bins) {
#pragma omp parallel for
  for (int i = 0; i < n; i++) {
    bins[x[i]]++;
  }
}

// call: n=20 k=4 a=zeros:32
// fails: race on a[15]; store into a second array
// fails: iteration i = 19 reads it
// fails: iteration i = 15 stores it
// call: n=20 k=3 a=zeros:32
void counts_down(int n, int k, float* a) {
#pragma omp parallel for
  for (int i = n - 1; i >= 5; i -= 2) {
    a[i] = a[i - k] + 1;
  }
}

// call: steps=4 n=3 m=5 to=values:0,1,2,3,4,0,1,2,3,4,0,1,2,1,4,0,1,2,3,4 a=zeros:3x5
// fails: race on a[0][1]; give each iteration its own element
// fails: iteration i = 0, j = 1 stores it
// fails: iteration i = 0, j = 3 stores it
// fails: in launch 3 of this loop, where t = 2
void collapsed(int steps, int n, int m, const int* to, double a[n][m]) {
  for (int t = 0; t < steps; t++) {
#pragma omp parallel for collapse(2)
    for (int i = 0; i < n; i++) {
      for (int j = 0; j < m; j++) {
        a[i][to[t * m + j]] = t + j;
      }
    }
  }
}

// call: n=2 x=values:0,1,2,3,0,2,2,3 bins=zeros:8
// fails: race on bins[6]
// fails: iteration i = 1, j = 1 updates it
// fails: iteration i = 1, j = 2 updates it
void inner_scatter(int n, const int* x, int* bins) {
#pragma acc parallel loop gang
  for (int i = 0; i < n; i++) {
#pragma acc loop vector
    for (int j = 0; j < 4; j++) {
      bins[4 * i + x[4 * i + j]] += 1;
    }
  }
}

struct body {
  double mass;
  float force[3];
  char is_hit;
};

// call: n=3 other=values:2,0,2 bodies=random:3
// fails: race on bodies[2].force[1]
void third_law(int n, const int* other, struct body* bodies) {
#pragma omp parallel for
  for (int i = 0; i < n; i++) {
    bodies[other[i]].force[1] -= (float)bodies[i].mass;
  }
}

static double field[4][6];

// call: n=3 row=values:1,3,1
// fails: race on field[1][0]
void file_scope(int n, const int* row) {
#pragma omp parallel for
  for (int i = 0; i < n; i++) {
    for (int j = 0; j < 6; j++) {
      field[row[i]][j] = i + 1;
    }
  }
}

// call: n=3 x=values:1,2,1 bins=zeros:4 seen=zeros:3
// fails: race on bins[1]; make both accesses atomic
// fails: iteration i = 0 reads it
// fails: iteration i = 2 updates it atomically
void atomic_and_plain(int n, const int* x, int* bins, int* seen) {
#pragma omp parallel for
  for (int i = 0; i < n; i++) {
#pragma omp atomic
    bins[x[i]]++;
    seen[i] = bins[x[i]];
  }
}

// call: n=4 seen=zeros:4
// fails: race on 'count'
int atomic_scalar(int n, int* seen) {
  int count = 0;
#pragma omp parallel for
  for (int i = 0; i < n; i++) {
#pragma omp atomic
    count++;
    seen[i] = count;
  }
  return count;
}

// The second store leaves the element as the first iteration did, but not as it first was.
// call: n=2 to=values:0,0 a=zeros:1
// fails: race on a[0]
void overwritten(int n, const int* to, int* a) {
#pragma omp parallel for
  for (int i = 0; i < n; i++) {
    if (i == 0) {
      a[to[i]] = 5;
    }
    a[to[i]] = 7;
  }
}

// Serially only the first finder stores, but which one that is depends on the order.
// call: n=4 to=values:0,1,1,2 parent=values:-1,-1,-1
// fails: race on parent[1]
void first_finder(int n, const int* to, int* parent) {
#pragma omp parallel for
  for (int i = 0; i < n; i++) {
    if (parent[to[i]] < 0) {
      parent[to[i]] = i;
    }
  }
}

// call: n=2 to=values:0,1 words=zeros:2
// fails: race on words[1]
void mixed_widths(int n, const int* to, unsigned* words) {
#pragma omp parallel for
  for (int i = 0; i < n; i++) {
    ((unsigned char*)words)[4 * to[i] + 5 * (1 - i)] = 9;
    words[to[i]] = 1000;
  }
}

// call: n=3 to=values:0,2,0 a=zeros:3
// fails: race on a[0]
void simd_scatter(int n, const int* to, int* a) {
#pragma omp simd
  for (int i = 0; i < n; i++) {
    a[to[i]] += i + 1;
  }
}

// call: n=4 a=random:5
// fails: race on a[1]
void simd_behind(int n, float* a) {
#pragma omp simd
  for (int i = 0; i < n; i++) {
    a[i + 1] = a[i] + 1;
  }
}

// call: n=4 from=values:0,1,9,2 x=random:4 y=zeros:4
// fails: 'x' is too short: the code reaches x[9], but it has 4 elements, in iteration i = 2 of
// call: n=4 from=values:0,-1,1,2 x=random:4 y=zeros:4
// fails: reaches x[-1]
void gather(int n, const int* from, const float* x, float* y) {
#pragma omp parallel for
  for (int i = 0; i < n; i++) {
    y[i] = x[from[i]];
  }
}

// call: n=3 x=values:1,4,2 y=zeros:3
// fails: 'counts' is too short: the code reaches counts[4]
// fails: iteration i = 1
void private_bounds(int n, const int* x, int* y) {
#pragma omp parallel for
  for (int i = 0; i < n; i++) {
    int counts[4] = {0};
    counts[x[i]] = i;
    y[i] = counts[1];
  }
}

// call: n=9 a=random:9x9
// fails: race on a[0][1]
void inner_update_from_a_neighbour(int n, float a[][9]) {
#pragma omp parallel for
  for (int i = 0; i < n; i++) {
#pragma omp parallel for
    for (int j = 0; j < 8; j++) {
      a[i][j] += a[i][j + 1];
    }
  }
}
