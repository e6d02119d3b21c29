// The roof: a copy of 16 bytes a thread.
extern "C" __global__ void run(const int4* __restrict__ in, int4* __restrict__ out, int vectors) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < vectors) {
    out[i] = in[i];
  }
}
