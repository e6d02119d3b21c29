#include "baselines/openblas.hpp"

#include <cstdint>
#include <cstdlib>

#include "harness/system.hpp"

namespace pp::bench {
namespace {

constexpr int kRowMajor = 101;
constexpr int kAsStored = 111;

// On a processor that is newer than it is, OpenBLAS falls back to kernels without AVX.
void ask_for_widest_kernels() {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx512vl")) {
    setenv("OPENBLAS_CORETYPE", "SkylakeX", 1);
  }
#endif
}

template <typename Integer, typename T>
auto product_by(Library::Symbol symbol) {
  void (*const gemm)(int, int, int, Integer, Integer, Integer, T, const void*, Integer, const void*,
                     Integer, T, void*, Integer) = symbol;
  return [gemm](int n, const void* a, const void* b, void* c) {
    gemm(kRowMajor, kAsStored, kAsStored, n, n, n, 1, a, n, b, n, 0, c, n);
  };
}

template <typename Integer>
auto vector_product_by(Library::Symbol symbol) {
  void (*const sgemv)(int, int, Integer, Integer, float, const void*, Integer, const void*, Integer,
                      float, void*, Integer) = symbol;
  return [sgemv](int n, const void* a, const void* x, void* y) {
    sgemv(kRowMajor, kAsStored, n, n, 1, a, n, x, 1, 0, y, 1);
  };
}

}  // namespace

OpenBlas::OpenBlas(const std::string& path) {
  ask_for_widest_kernels();
  const Library library{path.empty() ? "libopenblas.so.0" : path};
  // NumPy's has other names, and 64-bit integers.
  const bool is_numpys = library.has("scipy_cblas_sgemm64_");
  const auto symbol = [&](const std::string& name) {
    return library[is_numpys ? "scipy_" + name + "64_" : name];
  };
  const char* (*const configuration)() = symbol("openblas_get_config");
  const char* (*const core_name)() = symbol("openblas_get_corename");
  void (*const set_threads)(int) = symbol("openblas_set_num_threads");
  int (*const threads)() = symbol("openblas_get_num_threads");

  set_threads(core_count());
  const std::string text = configuration();
  description_ = text.substr(0, text.find(' ', text.find(' ') + 1)) + ", " + core_name() +
                 " kernels, " + std::to_string(threads()) + " threads";
  const auto bind = [&]<typename Integer>(Integer) {
    multiply_ = product_by<Integer, float>(symbol("cblas_sgemm"));
    multiply_doubles_ = product_by<Integer, double>(symbol("cblas_dgemm"));
    multiply_vector_ = vector_product_by<Integer>(symbol("cblas_sgemv"));
  };
  if (text.find("USE64BITINT") != std::string::npos) {
    bind(std::int64_t{});
  } else {
    bind(int{});
  }
}

}  // namespace pp::bench
