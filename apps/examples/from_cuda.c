/* A CUDA transpose, as plain loops and with its tile kept. See docs/porting.md.
 *
 *   pprun from_cuda.c transpose n=1000 in=random:1000x1000 out=zeros:1000x1000
 */

void transpose(int n, const float* in,
               float* out) {
#pragma omp parallel for
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      out[j * n + i] = in[i * n + j];
}

void transpose_tiles(int n, const float* in, float* out) {
#pragma acc parallel loop gang collapse(2)
  for (int top = 0; top < n; top += 32) {
    for (int left = 0; left < n; left += 32) {
      float tile[32][33];
#pragma acc loop vector collapse(2)
      for (int y = 0; y < 32; y++)
        for (int x = 0; x < 32; x++)
          if (top + y < n && left + x < n)
            tile[y][x] = in[(top + y) * n + left + x];
#pragma acc loop vector collapse(2)
      for (int y = 0; y < 32; y++)
        for (int x = 0; x < 32; x++)
          if (left + y < n && top + x < n)
            out[(left + y) * n + top + x] = tile[x][y];
    }
  }
}
