// Dense products through cuBLAS, whose default mode does not use TF32.
#include <cublas_v2.h>

#include "common/blas.hpp"
#include "common/types.hpp"
#include "cuda/handle.hpp"

namespace pp::vendor {
namespace {

struct Api {
  SharedObject object = open_toolkit_library("cublas", CUBLAS_VER_MAJOR);
  decltype(&cublasCreate_v2) create = PP_FIND(object, cublasCreate_v2);
  decltype(&cublasDestroy_v2) destroy = PP_FIND(object, cublasDestroy_v2);
  decltype(&cublasSetStream_v2) set_stream = PP_FIND(object, cublasSetStream_v2);
  decltype(&cublasGetStatusString) describe = PP_FIND(object, cublasGetStatusString);
  decltype(&cublasSgemv_v2) sgemv = PP_FIND(object, cublasSgemv_v2);
  decltype(&cublasDgemv_v2) dgemv = PP_FIND(object, cublasDgemv_v2);
  decltype(&cublasSgemm_v2) sgemm = PP_FIND(object, cublasSgemm_v2);
  decltype(&cublasDgemm_v2) dgemm = PP_FIND(object, cublasDgemm_v2);

  static const Api& get() {
    static const Api instance;
    return instance;
  }

  void check(cublasStatus_t status) const {
    if (status != CUBLAS_STATUS_SUCCESS) {
      throw std::runtime_error(std::string("cuBLAS failed: ") + describe(status));
    }
  }
};

cublasOperation_t operation(const BlasMatrix& matrix) {
  return matrix.is_transposed ? CUBLAS_OP_T : CUBLAS_OP_N;
}

template <typename T>
cublasStatus_t multiply(const Call& call, cublasHandle_t handle, auto gemv, auto gemm) {
  const T alpha = call.scalar<T>(0);
  const T beta = call.scalar<T>(1);
  if (call.problem.algorithm == PP_ALGORITHM_GEMV) {
    const auto [m, n, a] = gemv_of(call.problem);
    return gemv(handle, operation(a), m, n, &alpha, call.array<T>(a.array), a.leading,
                call.array<T>(1), 1, &beta, call.array<T>(2), 1);
  }
  const auto [m, n, k, a, b, c] = gemm_of(call.problem);
  return gemm(handle, operation(a), operation(b), m, n, k, &alpha, call.array<T>(a.array),
              a.leading, call.array<T>(b.array), b.leading, &beta, call.array<T>(c.array),
              c.leading);
}

class Cublas final : public Library {
 public:
  explicit Cublas(void* context) : handle_(context) {}

  std::uint64_t plan(const pp_problem& problem) override {
    require_blas_product(problem);
    handle_.use(nullptr, [](const Api&, cublasHandle_t) {});
    return 0;
  }

  void run(const Call& call) override {
    handle_.use(call.stream, [&](const Api& api, cublasHandle_t handle) {
      api.check(is_wide(call.problem.types[0])
                    ? multiply<double>(call, handle, api.dgemv, api.dgemm)
                    : multiply<float>(call, handle, api.sgemv, api.sgemm));
    });
  }

 private:
  Handle<Api, cublasHandle_t> handle_;
};

}  // namespace

std::unique_ptr<Library> open_library(const pp_device_info&, void* driver_context) {
  return std::make_unique<Cublas>(driver_context);
}

}  // namespace pp::vendor
