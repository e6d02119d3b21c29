/* The kernels of `ppinfo --bench` in the "cuda" and "hip" dialects; bench.c describes each. */
struct Scalars {
  long long n;
  long long per_lane;
  int rounds;
  int one;
};

struct alignas(16) Words {
  unsigned word[4];
};

/* per_lane is 4. */
extern "C" __global__ void add(Words* __restrict__ y, const Words* __restrict__ x, Scalars s) {
  const long long i = blockIdx.x * (long long)blockDim.x + threadIdx.x;
  if (4 * i < s.n) {
    Words sum = y[i];
    const Words term = x[i];
    for (int k = 0; k < 4; k++) {
      sum.word[k] += term.word[k];
    }
    y[i] = sum;
  }
}

/* per_lane is 12. */
template <typename T>
__device__ void count_up(T* y, const T* x, Scalars s) {
  const long long lanes = gridDim.x * (long long)blockDim.x;
  const long long i = blockIdx.x * (long long)blockDim.x + threadIdx.x;
  const T one = s.one;
  T v[12];
  for (int k = 0; k < 12; k++) {
    v[k] = x[i + k * lanes];
  }
#pragma unroll 32
  for (int round = 0; round < s.rounds; round++) {
    for (int k = 0; k < 12; k++) {
      v[k] = v[k] * one + T(1);
    }
  }
  for (int k = 0; k < 12; k++) {
    y[i + k * lanes] = v[k];
  }
}

extern "C" __global__ void count_up32(float* y, const float* x, Scalars s) {
  count_up(y, x, s);
}

extern "C" __global__ void count_up64(double* y, const double* x, Scalars s) {
  count_up(y, x, s);
}
