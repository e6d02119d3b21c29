// One step of the 5-point stencil. A thread holds a vector by ROWS rows in registers.
#include "common.cuh"

extern "C" __global__ void __launch_bounds__(256)
    run(const REAL* __restrict__ in, REAL* __restrict__ out, int) {
  const int x0 = (blockIdx.x * blockDim.x + threadIdx.x) * kVector;
  const int y0 = (blockIdx.y * blockDim.y + threadIdx.y) * ROWS;
  const bool starts_row = x0 == 0;
  const bool ends_row = x0 == kEdge - kVector;

  // Every load is issued before one is used.
  Vector rows[ROWS + 2];
  REAL left[ROWS];
  REAL right[ROWS];
  UNROLLED for (int j = 0; j < ROWS + 2; j++) {
    rows[j] = load(in + clamped(y0 + j - 1) * kEdge + x0);
  }
  UNROLLED for (int j = 0; j < ROWS; j++) {
    const REAL* own = in + (y0 + j) * kEdge + x0;
    left[j] = starts_row ? 0 : __ldg(own - 1);
    right[j] = ends_row ? 0 : __ldg(own + kVector);
  }

  UNROLLED for (int j = 0; j < ROWS; j++) {
    const bool is_fixed_row = y0 + j == 0 || y0 + j == kEdge - 1;
    const REAL* own = rows[j + 1].cell;
    Vector result;
    UNROLLED for (int e = 0; e < kVector; e++) {
      const REAL west = e > 0 ? own[max(e - 1, 0)] : left[j];
      const REAL east = e < kVector - 1 ? own[min(e + 1, kVector - 1)] : right[j];
      const REAL sum = weight(-1, 0, 0) * rows[j].cell[e] + weight(0, 0, -1) * west +
                       weight(0, 0, 0) * own[e] + weight(0, 0, 1) * east +
                       weight(1, 0, 0) * rows[j + 2].cell[e];
      result.cell[e] = is_fixed_row || is_fixed_column(e, starts_row, ends_row) ? own[e] : sum;
    }
    store(out + (y0 + j) * kEdge + x0, result);
  }
}
