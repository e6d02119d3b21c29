// The GPU baseline of the matvec suite: dgemv and ddot, on their own copy of the arrays.
#pragma once

#include <span>

#include "baselines/cuda.hpp"

namespace pp::bench {

class CublasMatvec {
 public:
  static constexpr const char* kName = "cuBLAS dgemv + ddot";

  CublasMatvec(int ordinal, std::span<const double> y, std::span<const double> matrix,
               std::span<const double> x);

  // The seconds until y'Ax is in `result`, for leading parts of the arrays.
  double time(int rows, int columns, bool is_row_major, double& result);

 private:
  CudaCard card_;
  void* y_;
  void* matrix_;
  void* x_;
  void* product_;
  void* handle_ = nullptr;
};

}  // namespace pp::bench
