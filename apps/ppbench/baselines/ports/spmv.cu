#include "csr.cuh"

extern "C" void spmv(int rows, const int* row_start, const int* column, const double* value,
                     const double* x, double* y) {
  multiply(rows, row_start, column, value, x, y);
}
