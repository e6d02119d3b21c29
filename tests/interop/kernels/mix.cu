struct Scalars {
  long long n;
};

extern "C" __global__ void mix_bytes(unsigned char* out, const unsigned char* in, Scalars s) {
  const long long i = blockIdx.x * (long long)blockDim.x + threadIdx.x;
  if (i < s.n) {
    out[i] = 3 * out[i] + in[i];
  }
}
