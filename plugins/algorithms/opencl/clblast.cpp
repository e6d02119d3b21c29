// Dense products through CLBlast.
#include <clblast_c.h>

#include <algorithm>
#include <climits>
#include <span>
#include <string_view>

#include "common/blas.hpp"
#include "common/shared_object.hpp"
#include "common/types.hpp"

namespace pp::vendor {
namespace {

constexpr std::uint32_t kWidestVectorBytes = 64;

struct Api {
  SharedObject object{{"libclblast.so.1"}};
  decltype(&CLBlastSgemv) sgemv = PP_FIND(object, CLBlastSgemv);
  decltype(&CLBlastDgemv) dgemv = PP_FIND(object, CLBlastDgemv);
  decltype(&CLBlastSgemm) sgemm = PP_FIND(object, CLBlastSgemm);
  decltype(&CLBlastDgemm) dgemm = PP_FIND(object, CLBlastDgemm);
};

const Api& api() {
  static const Api instance;
  return instance;
}

// CLBlast's codes extend OpenCL's.
void check(int status) {
  if (status != CL_SUCCESS) {
    throw std::runtime_error("CLBlast failed with status " + std::to_string(status));
  }
}

CLBlastTranspose operation(const BlasMatrix& matrix) {
  return matrix.is_transposed ? CLBlastTransposeYes : CLBlastTransposeNo;
}

template <typename T>
void multiply(const Call& call, auto gemv, auto gemm) {
  const auto memory = [&](std::size_t i) { return static_cast<cl_mem>(call.arrays[i].memory); };
  const auto offset = [&](std::size_t i) { return call.arrays[i].origin / sizeof(T); };
  auto* queue = static_cast<cl_command_queue>(call.stream);
  const T alpha = call.scalar<T>(0);
  const T beta = call.scalar<T>(1);
  if (call.problem.algorithm == PP_ALGORITHM_GEMM) {
    const auto [m, n, k, a, b, c] = gemm_of(call.problem);
    check(gemm(CLBlastLayoutColMajor, operation(a), operation(b), m, n, k, alpha, memory(a.array),
               offset(a.array), a.leading, memory(b.array), offset(b.array), b.leading, beta,
               memory(c.array), offset(c.array), c.leading, &queue, nullptr));
    return;
  }
  // Its gemv reads y even so, and would keep a NaN.
  if (beta == 0) {
    check(clEnqueueFillBuffer(queue, memory(2), &beta, sizeof(T), offset(2) * sizeof(T),
                              call.problem.rows * sizeof(T), 0, nullptr, nullptr));
  }
  const auto [m, n, a] = gemv_of(call.problem);
  check(gemv(CLBlastLayoutColMajor, operation(a), m, n, alpha, memory(a.array), offset(a.array),
             a.leading, memory(1), offset(1), 1, beta, memory(2), offset(2), 1, &queue, nullptr));
}

bool has_capability(const pp_device_info& device, std::string_view name) {
  return std::ranges::any_of(std::span(device.capabilities, device.capability_count),
                             [&](const pp_capability& capability) {
                               return capability.name == name && capability.value != 0;
                             });
}

class ClBlast final : public Library {
 public:
  explicit ClBlast(const pp_device_info& device)
      : has_fp64_(has_capability(device, PP_CAP_FP64)),
        is_in_place_(has_capability(device, PP_CAP_HOST_MEMORY)) {}

  std::uint64_t plan(const pp_problem& problem) override {
    require_blas_product(problem);
    require(has_fp64_ || !is_wide(problem.types[0]), "the device has no fp64");
    const std::uint32_t size = is_wide(problem.types[0]) ? sizeof(double) : sizeof(float);
    for (std::size_t i = 0; i < problem.array_count; ++i) {
      require(problem.lengths[i] <= INT_MAX, "it takes lengths below 2^31");
      require(problem.alignments[i] >= size, "it takes only aligned elements");
      // Its kernels read vectors from the start of a buffer, which may be the application's array.
      require(!is_in_place_ || problem.buffer_alignments[i] >= kWidestVectorBytes,
              "it takes only host arrays that are aligned to 64 bytes");
    }
    api();
    return 0;
  }

  void run(const Call& call) override {
    const pp_problem& problem = call.problem;
    const std::uint64_t size = is_wide(problem.types[0]) ? sizeof(double) : sizeof(float);
    for (std::size_t i = 0; i < problem.array_count; ++i) {
      require(call.arrays[i].origin / size + problem.lengths[i] <= INT_MAX,
              "CLBlast reaches only the first 2^31 elements of a buffer");
    }
    if (is_wide(problem.types[0])) {
      multiply<double>(call, api().dgemv, api().dgemm);
    } else {
      multiply<float>(call, api().sgemv, api().sgemm);
    }
  }

  // Its first call compiles for seconds, and it is fast only on the devices that it was tuned for.
  bool is_default(const pp_problem&) override { return false; }

 private:
  bool has_fp64_;
  bool is_in_place_;
};

}  // namespace

std::unique_ptr<Library> open_library(const pp_device_info& device, void*) {
  return std::make_unique<ClBlast>(device);
}

}  // namespace pp::vendor
