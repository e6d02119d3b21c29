/* What takes the place of T** and of structs that hold pointers. See docs/porting.md.
 *
 *   pprun flat_data.c scale_rows m=100 n=50 a=random:100x50 factor=random:100
 */

void scale_rows(int m, int n, float (*a)[n],
                const float* factor) {
#pragma omp parallel for
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++)
      a[i][j] *= factor[i];
}

void drift(int n, float dt, float* x,
           const float* v) {
#pragma omp parallel for
  for (int i = 0; i < n; i++)
    x[i] += dt * v[i];
}
