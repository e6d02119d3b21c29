struct Scalars {
  long long n;
  float a;
};

extern "C" __global__ void saxpy(const float* x, float* y, Scalars s) {
  const long long i = blockIdx.x * (long long)blockDim.x + threadIdx.x;
  if (i < s.n) {
    y[i] += s.a * x[i];
  }
}
