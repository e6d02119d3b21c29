/* Every lane gets the sum of 64 neighbours. */
extern "C" __global__ void __launch_bounds__(128) sum_across_64(int* x) {
  int sum = x[threadIdx.x];
  for (int distance = 32; distance > 0; distance /= 2) sum += __shfl_xor(sum, distance);
  x[threadIdx.x] = sum;
}

extern "C" __global__ void reverse(int* x) {
  __shared__ int held[128];
  held[threadIdx.x] = x[threadIdx.x];
  __syncthreads();
  x[threadIdx.x] = held[127 - threadIdx.x];
}

/* The faults that the emulator is there to find. */
extern "C" __global__ void reverse_without_barrier(int* x) {
  __shared__ int held[128];
  held[threadIdx.x] = x[threadIdx.x];
  x[threadIdx.x] = held[127 - threadIdx.x];
}

extern "C" __global__ void shuffle_in_a_warp(int* x) {
  if (threadIdx.x < 32) x[threadIdx.x] = __shfl_xor(x[threadIdx.x], 1);
}

extern "C" __global__ void barrier_in_a_wavefront(int* x) {
  if (threadIdx.x < 64) __syncthreads();
}

struct Scalars {
  int amount;
};

extern "C" __global__ void add(int* x, Scalars s) { x[threadIdx.x] += s.amount; }
