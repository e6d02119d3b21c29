#include "port.cuh"

__global__ void start(int n, Out<bool> frontier, Out<bool> next, Out<bool> visited,
                      Out<int> depth) {
  const int v = global_x();
  if (v < n) {
    frontier[v] = visited[v] = v == 0;
    next[v] = false;
    depth[v] = v == 0 ? 0 : -1;
  }
}

__global__ void expand(int n, In<int2> nodes, In<int> edges, Out<bool> frontier, Out<bool> next,
                       In<bool> visited, Out<int> depth) {
  const int v = global_x();
  if (v < n && frontier[v]) {
    frontier[v] = false;
    const auto [first_edge, degree] = nodes[v];
    const int deeper = depth[v] + 1;
    for (int e = first_edge; e < first_edge + degree; e++) {
      const int w = edges[e];
      if (!visited[w]) {
        depth[w] = deeper;
        next[w] = true;
      }
    }
  }
}

__global__ void advance(int n, Out<bool> frontier, Out<bool> next, Out<bool> visited,
                        Out<bool> more) {
  const int v = global_x();
  if (v < n && next[v]) {
    frontier[v] = visited[v] = *more = true;
    next[v] = false;
  }
}

extern "C" void bfs(int n, const int2* nodes, const int* edges, bool* frontier, bool* next,
                    bool* visited, int* depth) {
  static bool* const flag = allocate<bool>(1);
  start<<<blocks(n), kBlock>>>(n, frontier, next, visited, depth);
  for (bool more = true; more;) {
    cudaMemsetAsync(flag, 0, 1);
    expand<<<blocks(n), kBlock>>>(n, nodes, edges, frontier, next, visited, depth);
    advance<<<blocks(n), kBlock>>>(n, frontier, next, visited, flag);
    more = cudaMemcpy(&more, flag, 1, cudaMemcpyDeviceToHost) == cudaSuccess && more;
  }
}
