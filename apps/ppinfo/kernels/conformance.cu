/* The conformance kernels in the "cuda" and "hip" dialects; conformance.c describes each. */
struct Scalars {
  long long n;
  unsigned a;
};

__device__ long long lane_index() {
  return blockIdx.x * (long long)blockDim.x + threadIdx.x;
}

extern "C" __global__ void axpy(unsigned* y, const unsigned* x, Scalars s) {
  const long long i = lane_index();
  if (i < s.n) {
    y[i] += s.a * x[i];
  }
}

extern "C" __global__ void add_to_bytes(unsigned char* y, Scalars s) {
  const long long i = lane_index();
  if (i < s.n) {
    y[i] += s.a;
  }
}

extern "C" __global__ void count_in_tail(unsigned char* y, Scalars s) {
  const long long i = lane_index();
  if (i >= s.a && i < s.n) {
    y[i]++;
  }
}

extern "C" __global__ void count_lanes(unsigned long long* count) {
  atomicAdd(count, 1ULL);
}

extern "C" __global__ void number_lanes(unsigned* y) {
  const long long plane = blockIdx.z * blockDim.z + threadIdx.z;
  const long long row = (plane * gridDim.y + blockIdx.y) * blockDim.y + threadIdx.y;
  const long long i = row * gridDim.x * blockDim.x + lane_index();
  y[i] += i;
}

extern "C" __global__ void sum_blocks(unsigned* sums, const unsigned* x, Scalars s) {
  __shared__ unsigned partial[64];
  const long long g = blockIdx.x;
  unsigned sum = 0;
  for (long long i = g * s.a + threadIdx.x; i < (g + 1) * s.a && i < s.n; i += 64) {
    sum += x[i];
  }
  partial[threadIdx.x] = sum;
  __syncthreads();
  if (threadIdx.x == 0) {
    for (int k = 1; k < 64; k++) {
      sum += partial[k];
    }
    sums[g] = sum;
  }
}

extern "C" __global__ void iterate(unsigned* y, const unsigned* x, Scalars s) {
  const long long i = lane_index();
  if (i < s.n) {
    unsigned state = y[i];
    for (unsigned k = 0; k < x[i]; k++) {
      state = (state ^ state >> 15) * s.a + 1;
    }
    y[i] = state;
  }
}

template <typename T>
__device__ void arithmetic(T* y, const T* x, Scalars s) {
  const long long i = lane_index();
  if (i < s.n) {
    const T a = x[3 * i], b = x[3 * i + 1];
    y[8 * i] = sqrt(a);
    y[8 * i + 1] = a / b;
    y[8 * i + 2] = a < b ? a + b : a * a;
    y[8 * i + 3] = a * b + x[3 * i + 2];
    y[8 * i + 4] = a != a ? 1 : 0;
    y[8 * i + 5] = (a + (T)0x1p60f) - (T)0x1p60f;
    y[8 * i + 6] = a / 10;
    y[8 * i + 7] = a + 0;
  }
}

extern "C" __global__ void arithmetic32(float* y, const float* x, Scalars s) {
  arithmetic(y, x, s);
}

extern "C" __global__ void arithmetic64(double* y, const double* x, Scalars s) {
  arithmetic(y, x, s);
}
