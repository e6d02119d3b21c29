// CUB, compiled into this library with the CUDA runtime.
#include <algorithm>
#include <string>

#include "cuda/cub/algorithms.hpp"
#include "cuda/toolkit.hpp"

namespace pp::vendor {
namespace {

using Algorithm = cudaError_t (*)(const Call&, std::size_t& bytes);

Algorithm algorithm_of(const pp_problem& problem) {
  switch (problem.algorithm) {
  case PP_ALGORITHM_RANDOM:
    return by_cub::random;
  case PP_ALGORITHM_REDUCE:
    return by_cub::reduce;
  case PP_ALGORITHM_ARG_EXTREME:
    return by_cub::arg_extreme;
  case PP_ALGORITHM_SCAN:
    return by_cub::scan;
  case PP_ALGORITHM_SEGMENTED_SCAN:
    return by_cub::segmented_scan;
  case PP_ALGORITHM_HISTOGRAM:
    return by_cub::histogram;
  case PP_ALGORITHM_SELECT:
    return by_cub::select;
  case PP_ALGORITHM_UNIQUE:
    return by_cub::unique;
  case PP_ALGORITHM_REDUCE_BY_KEY:
    return by_cub::reduce_by_key;
  case PP_ALGORITHM_SORT:
  case PP_ALGORITHM_SORT_BY_KEY:
    return by_cub::sort;
  default:
    decline_algorithm();
  }
}

void check(cudaError_t status, const char* meaning = "CUB failed") {
  if (status != cudaSuccess) {
    cudaGetLastError();  // CUB would blame the next call for it.
    throw std::runtime_error(std::string(meaning) + ": " + cudaGetErrorString(status));
  }
}

class Cub final : public Library {
 public:
  explicit Cub(void* context) : context_(context) {}

  std::uint64_t plan(const pp_problem& problem) override {
    const Algorithm algorithm = algorithm_of(problem);
    const CurrentContext current(context_);
    check(by_cub::find_code(), "it was not built for this card or this driver");
    std::size_t bytes = 0;
    check(algorithm({problem}, bytes));
    return std::max<std::size_t>(bytes, 1);  // With no scratch, CUB would do nothing.
  }

  void run(const Call& call) override {
    require(call.scratch() != nullptr, "CUB was given no scratch");
    std::size_t bytes = call.scratch_bytes;
    check(algorithm_of(call.problem)(call, bytes));
  }

 private:
  void* context_;
};

}  // namespace

std::unique_ptr<Library> open_library(const pp_device_info&, void* driver_context) {
  return std::make_unique<Cub>(driver_context);
}

}  // namespace pp::vendor
