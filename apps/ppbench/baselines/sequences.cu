// The short loops of kernels/sequences.c by hand: a thread for each cell of an n x n grid.

__device__ __forceinline__ int cell() {
  return blockIdx.x * blockDim.x + threadIdx.x;
}

__device__ __forceinline__ bool is_inside(int n, int at) {
  const int i = at / n;
  const int j = at % n;
  return i > 0 && i < n - 1 && j > 0 && j < n - 1;
}

extern "C" __global__ void heat(int n, double source, const double* __restrict__ u,
                                double* __restrict__ v) {
  if (const int at = cell(); is_inside(n, at)) {
    v[at] = 0.25 * (u[at - n] + u[at + n] + u[at - 1] + u[at + 1]) + source;
  }
}

extern "C" __global__ void apply(int n, const double* __restrict__ p, double* __restrict__ q) {
  if (const int at = cell(); is_inside(n, at)) {
    q[at] = 4.01 * p[at] - p[at - n] - p[at + n] - p[at - 1] - p[at + 1];
  }
}

extern "C" __global__ void advance(int n, double alpha, double* __restrict__ x,
                                   double* __restrict__ r, const double* __restrict__ p,
                                   const double* __restrict__ q) {
  if (const int at = cell(); at < n * n) {
    x[at] += alpha * p[at];
    r[at] -= alpha * q[at];
  }
}

extern "C" __global__ void turn(int n, double beta, const double* __restrict__ r,
                                double* __restrict__ p) {
  if (const int at = cell(); at < n * n) {
    p[at] = r[at] + beta * p[at];
  }
}
