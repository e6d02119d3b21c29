// The STREAM loops by hand. REAL is float or double, and `n` counts 16-byte vectors.
//
// A block takes tiles of kUnroll vectors a thread, and issues all of a tile's loads before it uses
// one. It strides over the tiles, so any grid will do, and any block of whole warps.

constexpr int kWidth = 16 / sizeof(REAL);
constexpr int kWarp = 32;
constexpr int kMaxBlock = 1024;

struct alignas(16) Vector {
  REAL lane[kWidth];
};

// Calls use(i, a[i], b[i]) for each of this thread's vectors. Loads that it ignores are dropped.
template <int kUnroll, typename Use>
__device__ __forceinline__ void for_each_vector(long n, const Vector* __restrict__ a,
                                                const Vector* __restrict__ b, Use use) {
  const long step = blockDim.x;
  const long tile = step * kUnroll;
  long i = blockIdx.x * tile + threadIdx.x;
#pragma unroll 1
  for (; i + (kUnroll - 1) * step < n; i += gridDim.x * tile) {
    Vector x[kUnroll];
    Vector y[kUnroll];
#pragma unroll
    for (int u = 0; u < kUnroll; u++) {
      x[u] = a[i + u * step];
      y[u] = b[i + u * step];
    }
#pragma unroll
    for (int u = 0; u < kUnroll; u++) {
      use(i + u * step, x[u], y[u]);
    }
  }
  // What is left of a last, partial tile.
#pragma unroll 1
  for (; i < n; i += step) {
    const Vector x = a[i];
    const Vector y = b[i];
    use(i, x, y);
  }
}

// The block's sum, in thread 0. A second call needs a barrier before it.
__device__ __forceinline__ REAL block_sum(REAL value) {
  __shared__ REAL warp_sums[kMaxBlock / kWarp];
  const auto warp_sum = [](REAL sum) {
    for (int distance = kWarp / 2; distance > 0; distance /= 2) {
      sum += __shfl_down_sync(~0u, sum, distance);
    }
    return sum;
  };
  value = warp_sum(value);
  if (threadIdx.x % kWarp == 0) {
    warp_sums[threadIdx.x / kWarp] = value;
  }
  __syncthreads();
  return warp_sum(threadIdx.x < blockDim.x / kWarp ? warp_sums[threadIdx.x] : 0);
}

// One launch: the block that finishes last adds up the partial sums, straight into host memory.
template <int kUnroll>
__device__ __forceinline__ void dot(long n, const Vector* __restrict__ a,
                                    const Vector* __restrict__ b, REAL* partials,
                                    unsigned* finished, REAL* result) {
  REAL sum = 0;
  for_each_vector<kUnroll>(n, a, b, [&](long, const Vector& x, const Vector& y) {
    for (int k = 0; k < kWidth; k++) {
      sum += x.lane[k] * y.lane[k];
    }
  });
  sum = block_sum(sum);

  bool is_last = false;
  if (threadIdx.x == 0) {
    partials[blockIdx.x] = sum;
    __threadfence();
    // The count wraps to zero, ready for the next launch.
    is_last = atomicInc(finished, gridDim.x - 1) == gridDim.x - 1;
    __threadfence();
  }
  if (!__syncthreads_or(is_last)) {
    return;
  }
  sum = 0;
  for (unsigned i = threadIdx.x; i < gridDim.x; i += blockDim.x) {
    sum += __ldcg(partials + i);
  }
  sum = block_sum(sum);
  if (threadIdx.x == 0) {
    *result = sum;
  }
}

#define ELEMENTWISE(name, unroll, expression)                                             \
  extern "C" __global__ void __launch_bounds__(kMaxBlock)                                 \
      name##_##unroll(long n, const Vector* __restrict__ a, const Vector* __restrict__ b, \
                      Vector* __restrict__ c, REAL s) {                                   \
    for_each_vector<unroll>(n, a, b, [=](long i, const Vector& x, const Vector& y) {      \
      Vector z;                                                                           \
      for (int k = 0; k < kWidth; k++) {                                                  \
        z.lane[k] = expression;                                                           \
      }                                                                                   \
      c[i] = z;                                                                           \
    });                                                                                   \
  }

#define KERNELS(unroll)                                                                \
  ELEMENTWISE(copy, unroll, x.lane[k])                                                 \
  ELEMENTWISE(scale, unroll, x.lane[k] * s)                                            \
  ELEMENTWISE(add, unroll, x.lane[k] + y.lane[k])                                      \
  ELEMENTWISE(triad, unroll, x.lane[k] + y.lane[k] * s)                                \
  extern "C" __global__ void __launch_bounds__(kMaxBlock)                              \
      dot_##unroll(long n, const Vector* __restrict__ a, const Vector* __restrict__ b, \
                   REAL* partials, unsigned* finished, REAL* result) {                 \
    dot<unroll>(n, a, b, partials, finished, result);                                  \
  }

KERNELS(1)
KERNELS(2)
KERNELS(4)
