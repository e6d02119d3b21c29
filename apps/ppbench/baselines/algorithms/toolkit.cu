// cuRAND, cuBLAS and cuSPARSE. A failure shows as a wrong result.
#include <cublas_v2.h>
#include <curand.h>
#include <cusparse.h>

#include <array>

#include "scratch.cuh"

extern "C" void random_f32(int n, float* output) {
  static const curandGenerator_t generator = [] {
    curandGenerator_t created = nullptr;
    curandCreateGenerator(&created, CURAND_RNG_PSEUDO_PHILOX4_32_10);
    return created;
  }();
  curandGenerateUniform(generator, output, n);
}

// Its default mode does not use TF32. To it, the matrices are their transposes.
static cublasHandle_t blas() {
  static const cublasHandle_t handle = [] {
    cublasHandle_t created = nullptr;
    cublasCreate(&created);
    return created;
  }();
  return handle;
}

extern "C" void gemv_f32(int n, const float* a, const float* x, float* y) {
  const float one = 1, zero = 0;
  cublasSgemv(blas(), CUBLAS_OP_T, n, n, &one, a, n, x, 1, &zero, y, 1);
}

extern "C" void gemm_f32(int n, const float* a, const float* b, float* c) {
  const float one = 1, zero = 0;
  cublasSgemm(blas(), CUBLAS_OP_N, CUBLAS_OP_N, n, n, n, &one, b, n, a, n, &zero, c, n);
}

extern "C" void gemm_f64(int n, const double* a, const double* b, double* c) {
  const double one = 1, zero = 0;
  cublasDgemm(blas(), CUBLAS_OP_N, CUBLAS_OP_N, n, n, n, &one, b, n, a, n, &zero, c, n);
}

// The arrays are described again only when they move, as they do for each route to the card.
extern "C" void spmv_f64(int n, int* offsets, int* columns, double* values, double* x, double* y) {
  static cusparseHandle_t handle = nullptr;
  static cusparseSpMatDescr_t a;
  static cusparseDnVecDescr_t factor, product;
  static std::array<void*, 5> described;
  if (handle == nullptr) {
    cusparseCreate(&handle);
  }
  if (const std::array<void*, 5> arrays = {offsets, columns, values, x, y}; arrays != described) {
    described = arrays;
    int entries = 0;
    cudaMemcpy(&entries, offsets + n, sizeof entries, cudaMemcpyDefault);
    cusparseCreateCsr(&a, n, n, entries, offsets, columns, values, CUSPARSE_INDEX_32I,
                      CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO, CUDA_R_64F);
    cusparseCreateDnVec(&factor, n, x, CUDA_R_64F);
    cusparseCreateDnVec(&product, n, y, CUDA_R_64F);
  }
  const double one = 1, zero = 0;
  const auto call = [&](auto function, auto last) {
    function(handle, CUSPARSE_OPERATION_NON_TRANSPOSE, &one, a, factor, &zero, product, CUDA_R_64F,
             CUSPARSE_SPMV_ALG_DEFAULT, last);
  };
  with_scratch([&](void* scratch, size_t& bytes) {
    if (scratch == nullptr) {
      call(cusparseSpMV_bufferSize, &bytes);
      ++bytes;  // An allocation of nothing would be null.
    } else {
      call(cusparseSpMV, scratch);
    }
  });
}
