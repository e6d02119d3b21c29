#pragma once

#include "port.cuh"

// Neighbouring lanes share a row, so that its loads coalesce.
template <int Lanes>
__global__ void multiply_rows(int rows, In<int> row_start, In<int> column, In<double> value,
                              In<double> x, Out<double> y) {
  const int row = global_x() / Lanes, lane = threadIdx.x % Lanes;
  double sum = 0;
  if (row < rows) {
    for (int k = row_start[row] + lane; k < row_start[row + 1]; k += Lanes) {
      sum += value[k] * x[column[k]];
    }
  }
  sum = sum_of_lanes<Lanes>(sum);
  if (row < rows && lane == 0) {
    y[row] = sum;
  }
}

// Rows average about 30 elements, which would leave most of a whole warp idle.
inline void multiply(int rows, const int* row_start, const int* column, const double* value,
                     const double* x, double* y) {
  constexpr int kLanes = 8;
  multiply_rows<kLanes><<<blocks(long{rows} * kLanes), kBlock>>>(rows, row_start, column, value, x,
                                                                 y);
}
