#include "port.cuh"

constexpr int kFeatures = 16, kClusters = 20, kValues = kClusters * kFeatures;

struct alignas(16) Point {
  float feature[kFeatures];
};

struct Totals {
  float sums[kValues];
  int counts[kClusters];
};

// Each block gathers its own totals. Their rows are padded, so that clusters use different banks.
__global__ void assign(int n, In<Point> points, In<Point> centres, Out<int> membership,
                       Out<Totals> totals) {
  __shared__ Point centre[kClusters];
  __shared__ float sums[kClusters][kFeatures + 1];
  __shared__ int counts[kClusters];
  if (threadIdx.x < kClusters) {
    centre[threadIdx.x] = centres[threadIdx.x];
    counts[threadIdx.x] = 0;
    for (float& sum : sums[threadIdx.x]) {
      sum = 0;
    }
  }
  __syncthreads();
  for (int i = global_x(); i < n; i += grid_size()) {
    const Point point = points[i];
    float least = INFINITY;
    int best = 0;
#pragma unroll 4
    for (int c = 0; c < kClusters; c++) {
      float distance = 0;
      for (int f = 0; f < kFeatures; f++) {
        const float difference = point.feature[f] - centre[c].feature[f];
        distance += difference * difference;
      }
      if (distance < least) {
        least = distance;
        best = c;
      }
    }
    membership[i] = best;
    atomicAdd(&counts[best], 1);
#pragma unroll
    for (int f = 0; f < kFeatures; f++) {
      atomicAdd(&sums[best][f], point.feature[f]);
    }
  }
  __syncthreads();
  for (int i = threadIdx.x; i < kValues; i += blockDim.x) {
    atomicAdd(&totals->sums[i], sums[i / kFeatures][i % kFeatures]);
  }
  if (threadIdx.x < kClusters) {
    atomicAdd(&totals->counts[threadIdx.x], counts[threadIdx.x]);
  }
}

__global__ void recentre(In<Totals> totals, Out<Point> centres) {
  const int c = threadIdx.x / kFeatures, f = threadIdx.x % kFeatures;
  if (totals->counts[c] > 0) {
    centres[c].feature[f] = totals->sums[threadIdx.x] / totals->counts[c];
  }
}

extern "C" void kmeans(int n, int rounds, const Point* points, Point* centres, int* membership) {
  static Totals* const totals = allocate<Totals>(1);
  cudaMemcpyAsync(centres, points, kClusters * sizeof(Point), cudaMemcpyDeviceToDevice);
  for (int round = 0; round < rounds; round++) {
    cudaMemsetAsync(totals, 0, sizeof(Totals));
    assign<<<resident_blocks(n), kBlock>>>(n, points, centres, membership, totals);
    recentre<<<1, kValues>>>(totals, centres);
  }
}
