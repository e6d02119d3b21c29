/* Breadth-first search from node 0, a level at a time, in the manner of Rodinia. */
#include <stdbool.h>

struct node {
  int first_edge;
  int degree;
};

void bfs(int n, const struct node* nodes, const int* edges, bool* frontier, bool* next,
         bool* visited, int* depth) {
  int v;
  bool more;

#pragma omp parallel for
  for (v = 0; v < n; v++) {
    frontier[v] = visited[v] = v == 0;
    next[v] = false;
    depth[v] = v == 0 ? 0 : -1;
  }

  do {
    more = false;

#pragma omp parallel for
    for (v = 0; v < n; v++) {
      if (frontier[v]) {
        frontier[v] = false;
        for (int e = nodes[v].first_edge; e < nodes[v].first_edge + nodes[v].degree; e++) {
          int w = edges[e];
          if (!visited[w]) {
            depth[w] = depth[v] + 1;
            next[w] = true;
          }
        }
      }
    }

#pragma omp parallel for
    for (v = 0; v < n; v++) {
      if (next[v]) {
        frontier[v] = true;
        visited[v] = true;
        next[v] = false;
        more = true;
      }
    }
  } while (more);
}
