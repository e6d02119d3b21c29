// Loops whose iterations meet, and yet do not race.

// call: n=12 d=random:12x12
void floyd_warshall(int n, float* d) {
  for (int k = 0; k < n; k++) {
#pragma omp parallel for
    for (int i = 0; i < n; i++) {
      for (int j = 0; j < n; j++) {
        if (d[i * n + k] + d[k * n + j] < d[i * n + j]) {
          d[i * n + j] = d[i * n + k] + d[k * n + j];
        }
      }
    }
  }
}

// call: n=12 d=random:12x12
void floyd_warshall_storing_always(int n, int d[n][n]) {
  for (int k = 0; k < n; k++) {
#pragma omp parallel for
    for (int i = 0; i < n; i++) {
      for (int j = 0; j < n; j++) {
        d[i][j] = d[i][j] < d[i][k] + d[k][j] ? d[i][j] : d[i][k] + d[k][j];
      }
    }
  }
}

// call: n=300 x=random:300 seen=zeros:256 any=zeros:1
void same_value(int n, const unsigned char* x, int* seen, int* any) {
#pragma omp parallel for
  for (int i = 0; i < n; i++) {
    seen[x[i]] = x[i] + 1;
    any[0] = 1;
  }
}

// call: n=5 next=values:1,2,3,4,3,4,0,0,0,0 level=values:0,-1,-1,-1,-1
// warns: a read of level[1] races with stores of one value
void search(int n, const int* next, int* level) {
  for (int depth = 0; depth < n; depth++) {
#pragma omp parallel for
    for (int u = 0; u < n; u++) {
      for (int e = 0; e < 2 && level[u] == depth; e++) {
        const int v = next[2 * u + e];
        if (level[v] < 0) {
          level[v] = level[u] + 1;
        }
      }
    }
  }
}

// call: n=300 x=random:300 a=zeros:256 b=zeros:256
int atomics_and_reductions(int n, const unsigned char* x, int* a, int* b) {
  int count = 0;
#pragma omp parallel for reduction(+ : b[0 : 256])
  for (int i = 0; i < n; i++) {
#pragma omp atomic
    a[x[i]] += i;
#pragma omp atomic
    count++;
    b[x[i]] += 2;
  }
  return count;
}

// call: n=40 x=random:40 y=zeros:40
void private_arrays(int n, const int* x, int* y) {
  int listed[8];
#pragma omp parallel private(listed)
  {
    int own[8];
#pragma omp for
    for (int i = 0; i < n; i++) {
      int inner[8];
      for (int k = 0; k < 8; k++) {
        listed[k] = own[k] = inner[k] = i * k;
      }
      y[i] = listed[x[i] & 7] + own[x[i] >> 5] + inner[(x[i] >> 2) & 7];
    }
  }
}

// call: n=300 x=random:300 bins=zeros:256 team=1
// call: n=300 x=random:300 bins=zeros:256 team=2
// fails: race on bins[
void no_promise(int n, const int* x, int* bins, int team) {
#pragma acc kernels
  for (int i = 0; i < n; i++) {
    bins[x[i]]++;
  }
#pragma acc parallel loop seq
  for (int i = 0; i < n; i++) {
    bins[x[i]]++;
  }
#pragma omp parallel for if (team > 1)
  for (int i = 0; i < n; i++) {
    bins[x[i]]++;
  }
}

// call: n=9 a=random:9x9 y=zeros:9
// warns: iterations i = 0, j = 0 and i = 0, j = 1 meet at y[0]. It runs serially here
void inner_accumulation(int n, const float* a, float* y) {
#pragma acc parallel loop
  for (int i = 0; i < n; i++) {
#pragma acc loop
    for (int j = 0; j < n; j++) {
      y[i] += a[i * n + j];
    }
  }
}

// call: n=30 in=random:31 out=@in
// warns: iterations i = 0 and i = 1 meet at
// warns: through two pointers that overlap
void overlapping(int n, const float* in, float* out) {
#pragma omp parallel for
  for (int i = 0; i < n; i++) {
    out[i + 1] = in[i] + 1;
  }
}

// call: n=4 x=random:4x8 y=zeros:4x8
void gang_tile(int n, const float* x, float* y) {
#pragma acc parallel loop gang
  for (int i = 0; i < n; i++) {
    float tile[8];
#pragma acc loop vector
    for (int j = 0; j < 8; j++) {
      tile[j] = x[8 * i + j];
    }
#pragma acc loop vector
    for (int j = 0; j < 8; j++) {
      y[8 * i + j] = tile[7 - j];
    }
  }
}

// call: n=4 skip=values:1,2,1,0 a=random:4
void simd_ahead(int n, const int* skip, float* a) {
#pragma omp simd
  for (int i = 0; i < n; i++) {
    a[i] = a[i + skip[i]] + 1;
  }
}

// Each step is a launch of its own, though the region marks the time loop too.
// call: steps=7 n=10 a=random:10 b=zeros:10
// prints: in 14 launches
void time_loop_in_kernels(int steps, int n, float* a, float* b) {
#pragma acc kernels
  for (int t = 0; t < steps; t++) {
    for (int i = 1; i < n - 1; i++) {
      b[i] = 0.3f * (a[i - 1] + a[i + 1]);
    }
    for (int i = 1; i < n - 1; i++) {
      a[i] = b[i];
    }
  }
}
