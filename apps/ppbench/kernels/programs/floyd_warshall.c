/* The shortest paths between all pairs of nodes. */
void floyd_warshall(int n, const int* weight, int* dist) {
  int i, j, k;

#pragma omp parallel for private(j)
  for (i = 0; i < n; i++)
    for (j = 0; j < n; j++)
      dist[i * n + j] = i == j ? 0 : weight[i * n + j];

  for (k = 0; k < n; k++) {
#pragma omp parallel for private(j)
    for (i = 0; i < n; i++)
      for (j = 0; j < n; j++)
        if (dist[i * n + k] + dist[k * n + j] < dist[i * n + j])
          dist[i * n + j] = dist[i * n + k] + dist[k * n + j];
  }
}
