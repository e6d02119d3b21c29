#include "port.cuh"

// Small blocks spread the few threads evenly over the card.
constexpr int kBodiesPerBlock = 128;

__global__ void accelerate(int n, float dt, In<float4> bodies, Out<float3> velocities) {
  __shared__ float4 tile[kBodiesPerBlock];
  const int i = global_x();
  const float4 self = bodies[min(i, n - 1)];
  float ax = 0, ay = 0, az = 0;
  for (int start = 0; start < n; start += kBodiesPerBlock) {
    const int mine = start + threadIdx.x;
    tile[threadIdx.x] = mine < n ? bodies[mine] : float4{};  // no mass, so no pull
    __syncthreads();
#pragma unroll 8
    for (int j = 0; j < kBodiesPerBlock; j++) {
      const float4 other = tile[j];
      const float dx = other.x - self.x, dy = other.y - self.y, dz = other.z - self.z;
      const float inverse = 1.0f / sqrtf(dx * dx + dy * dy + dz * dz + 1e-3f);
      const float pull = other.w * inverse * inverse * inverse;
      ax += dx * pull;
      ay += dy * pull;
      az += dz * pull;
    }
    __syncthreads();
  }
  if (i < n) {
    velocities[i].x += dt * ax;
    velocities[i].y += dt * ay;
    velocities[i].z += dt * az;
  }
}

__global__ void drift(int n, float dt, Out<float4> bodies, In<float3> velocities) {
  const int i = global_x();
  if (i < n) {
    bodies[i].x += dt * velocities[i].x;
    bodies[i].y += dt * velocities[i].y;
    bodies[i].z += dt * velocities[i].z;
  }
}

extern "C" void nbody(int n, float dt, float4* bodies, float3* velocities) {
  accelerate<<<blocks(n, kBodiesPerBlock), kBodiesPerBlock>>>(n, dt, bodies, velocities);
  drift<<<blocks(n), kBlock>>>(n, dt, bodies, velocities);
}
