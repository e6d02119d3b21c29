#include "port.cuh"

__global__ void start(int n, In<int> weight, Out<int> dist) {
  const int j = global_x(), i = global_y();
  if (i < n && j < n) {
    dist[i * n + j] = i == j ? 0 : weight[i * n + j];
  }
}

__global__ void relax(int n, int k, int* dist) {
  const int j = global_x(), i = global_y();
  if (i < n && j < n) {
    const int through = dist[i * n + k] + dist[k * n + j];
    if (through < dist[i * n + j]) {
      dist[i * n + j] = through;
    }
  }
}

extern "C" void floyd_warshall(int n, const int* weight, int* dist) {
  start<<<tiles(n, n), kTile>>>(n, weight, dist);
  for (int k = 0; k < n; k++) {
    relax<<<tiles(n, n), kTile>>>(n, k, dist);
  }
}
