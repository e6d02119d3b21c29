// CuPy's RawKernels. N is the problem's size, which is compiled in, and a multiple of 4.

extern "C" __global__ void triad(float s, const float4* __restrict__ a,
                                 const float4* __restrict__ b, float4* __restrict__ c) {
  const long i = blockIdx.x * (long)blockDim.x + threadIdx.x;
  if (i < N / 4) {
    const float4 x = a[i], y = b[i];
    c[i] = make_float4(x.x + s * y.x, x.y + s * y.y, x.z + s * y.z, x.w + s * y.w);
  }
}

__device__ float warp_sum(float sum) {
  for (int distance = 16; distance > 0; distance /= 2) {
    sum += __shfl_down_sync(~0u, sum, distance);
  }
  return sum;
}

// A block for each row.
extern "C" __global__ void row_sums(const float4* __restrict__ a, float* __restrict__ sums) {
  __shared__ float parts[32];
  const float4* row = a + blockIdx.x * (long)(N / 4);
  float sum = 0;
#pragma unroll 4
  for (int j = threadIdx.x; j < N / 4; j += blockDim.x) {
    const float4 x = row[j];
    sum += (x.x + x.y) + (x.z + x.w);
  }
  sum = warp_sum(sum);
  if (threadIdx.x % 32 == 0) {
    parts[threadIdx.x / 32] = sum;
  }
  __syncthreads();
  if (threadIdx.x < 32) {
    sum = warp_sum(threadIdx.x < blockDim.x / 32 ? parts[threadIdx.x] : 0);
    if (threadIdx.x == 0) {
      sums[blockIdx.x] = sum;
    }
  }
}

// A thread takes ROWS pixels of a column, so that it loads each tap once for all of them.
extern "C" __global__ void gaussian(const float* __restrict__ in, float* __restrict__ out) {
  constexpr float kWeights[5] = {0.0625f, 0.25f, 0.375f, 0.25f, 0.0625f};
  const int x = blockIdx.x * blockDim.x + threadIdx.x;
  const int top = min((int)blockIdx.y * ROWS, (int)N - 4 - ROWS);
  if (x < 2 || x >= N - 2) {
    return;
  }
#pragma unroll
  for (int row = 0; row < ROWS; row++) {
    float sum = 0;
#pragma unroll
    for (int tap = 0; tap < 25; tap++) {
      const int y = top + row + tap / 5;
      sum += kWeights[tap / 5] * kWeights[tap % 5] * in[y * (int)N + x + tap % 5 - 2];
    }
    out[(top + row + 2) * (int)N + x] = sum;
  }
}

// The same for a byte of each of ROWS rows, with three channels and a radius of 2.
extern "C" __global__ void box(const unsigned char* __restrict__ in,
                               unsigned char* __restrict__ out) {
  const int byte = blockIdx.x * blockDim.x + threadIdx.x;
  const int top = min((int)blockIdx.y * ROWS, (int)N - ROWS);
  if (byte >= 3 * N) {
    return;
  }
#pragma unroll
  for (int row = 0; row < ROWS; row++) {
    unsigned sum = 0;
#pragma unroll
    for (int tap = 0; tap < 25; tap++) {
      const int y = min(max(top + (row + tap / 5 - 2), 0), (int)N - 1);
      const int x = min(max(byte / 3 + tap % 5 - 2, 0), (int)N - 1);
      sum += in[y * 3 * (int)N + x * 3 + byte % 3];
    }
    out[(top + row) * 3 * (int)N + byte] = (sum + 12) / 25;
  }
}

// Tiles of bodies pass through shared memory. N is a multiple of the tile.
extern "C" __global__ void pull(float dt, const float4* __restrict__ bodies,
                                float* __restrict__ velocities) {
  __shared__ float4 tile[TILE];
  const int i = blockIdx.x * TILE + threadIdx.x;
  const float4 own = bodies[i];
  float ax = 0, ay = 0, az = 0;
  for (int first = 0; first < N; first += TILE) {
    tile[threadIdx.x] = bodies[first + threadIdx.x];
    __syncthreads();
#pragma unroll 16
    for (int j = 0; j < TILE; j++) {
      const float4 other = tile[j];
      const float dx = other.x - own.x, dy = other.y - own.y, dz = other.z - own.z;
      const float inverse = INVERSE_ROOT(dx * dx + dy * dy + dz * dz + 1e-3f);
      const float strength = other.w * inverse * inverse * inverse;
      ax += dx * strength;
      ay += dy * strength;
      az += dz * strength;
    }
    __syncthreads();
  }
  velocities[3 * i] += dt * ax;
  velocities[3 * i + 1] += dt * ay;
  velocities[3 * i + 2] += dt * az;
}

extern "C" __global__ void drift(float dt, float4* __restrict__ bodies,
                                 const float* __restrict__ velocities) {
  const int i = blockIdx.x * TILE + threadIdx.x;
  bodies[i].x += dt * velocities[3 * i];
  bodies[i].y += dt * velocities[3 * i + 1];
  bodies[i].z += dt * velocities[3 * i + 2];
}
