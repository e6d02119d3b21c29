#include <cublas_v2.h>

#include "port.cuh"

// cuBLAS's default mode does not use TF32. To it, the matrices are their transposes.
extern "C" void sgemm(int n, const float* A, const float* B, float* C) {
  static const cublasHandle_t handle = [] {
    cublasHandle_t created = nullptr;
    cublasCreate(&created);
    return created;
  }();
  const float one = 1, zero = 0;
  cublasSgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, n, n, n, &one, B, n, A, n, &zero, C, n);
}
