// A dense product as a column-major BLAS takes it.
#pragma once

#include "common/library.hpp"

namespace pp::vendor {

struct BlasMatrix {
  std::size_t array;  // of the problem
  bool is_transposed;
  int leading;
};

// c = alpha op(a) op(b) + beta c, where op(a) is m by k
struct Gemm {
  int m;
  int n;
  int k;
  BlasMatrix a;
  BlasMatrix b;
  BlasMatrix c;
};

// y = alpha op(a) x + beta y, where a is m by n, and the vectors have no gaps
struct Gemv {
  int m;
  int n;
  BlasMatrix a;
};

// Declines other algorithms, integers, sizes past an int, and layouts that BLAS cannot state.
void require_blas_product(const pp_problem& problem);

Gemm gemm_of(const pp_problem& problem);
Gemv gemv_of(const pp_problem& problem);

}  // namespace pp::vendor
