// Dense products through OpenBLAS. Its functions are declared here, so the build needs no headers.
#include <string_view>

#include "common/blas.hpp"
#include "common/shared_object.hpp"
#include "common/types.hpp"
#include "tbb/floating_point.hpp"

namespace pp::vendor {
namespace {

constexpr int kColumnMajor = 102;
constexpr int kAsStored = 111;
constexpr int kTransposed = 112;

template <typename T>
using CblasGemv = void(int, int, int, int, T, const T*, int, const T*, int, T, T*, int);
template <typename T>
using CblasGemm = void(int, int, int, int, int, int, T, const T*, int, const T*, int, T, T*, int);

struct Api {
  SharedObject object{{"libopenblas.so.0"}};
  std::string_view configuration = object.find<const char*()>("openblas_get_config")();
  std::string_view core = object.find<const char*()>("openblas_get_corename")();
  bool is_threaded = object.find<int()>("openblas_get_parallel")() != 0;
  CblasGemv<float>* sgemv = object.find<CblasGemv<float>>("cblas_sgemv");
  CblasGemv<double>* dgemv = object.find<CblasGemv<double>>("cblas_dgemv");
  CblasGemm<float>* sgemm = object.find<CblasGemm<float>>("cblas_sgemm");
  CblasGemm<double>* dgemm = object.find<CblasGemm<double>>("cblas_dgemm");
};

const Api& api() {
  static const Api instance;
  return instance;
}

int operation(const BlasMatrix& matrix) {
  return matrix.is_transposed ? kTransposed : kAsStored;
}

template <typename T>
void multiply(const Call& call, CblasGemv<T>* gemv, CblasGemm<T>* gemm) {
  const T alpha = call.scalar<T>(0);
  const T beta = call.scalar<T>(1);
  if (call.problem.algorithm == PP_ALGORITHM_GEMV) {
    const auto [m, n, a] = gemv_of(call.problem);
    gemv(kColumnMajor, operation(a), m, n, alpha, call.array<T>(a.array), a.leading,
         call.array<T>(1), 1, beta, call.array<T>(2), 1);
    return;
  }
  const auto [m, n, k, a, b, c] = gemm_of(call.problem);
  gemm(kColumnMajor, operation(a), operation(b), m, n, k, alpha, call.array<T>(a.array), a.leading,
       call.array<T>(b.array), b.leading, beta, call.array<T>(c.array), c.leading);
}

class OpenBlas final : public Library {
 public:
  std::uint64_t plan(const pp_problem& problem) override {
    require_blas_product(problem);
    const DefaultFloatingPoint mode;
    require(api().configuration.find("USE64BITINT") == std::string_view::npos,
            "the installed OpenBLAS takes 64-bit integers");
    require(api().is_threaded, "the installed OpenBLAS is serial, and so not thread-safe");
    return 0;
  }

  void run(const Call& call) override {
    const DefaultFloatingPoint mode;
    if (is_wide(call.problem.types[0])) {
      multiply<double>(call, api().dgemv, api().dgemm);
    } else {
      multiply<float>(call, api().sgemv, api().sgemm);
    }
  }

  // It falls back to these kernels, without AVX, on a processor that is newer than it is.
  bool is_default(const pp_problem&) override { return api().core != "Prescott"; }
};

}  // namespace

std::unique_ptr<Library> open_library(const pp_device_info&, void*) {
  return std::make_unique<OpenBlas>();
}

}  // namespace pp::vendor
