// SpMV through cuSPARSE.
#include <cusparse.h>

#include <algorithm>
#include <climits>

#include "common/types.hpp"
#include "cuda/handle.hpp"

namespace pp::vendor {
namespace {

enum Array : std::size_t { kOffsets, kColumns, kValues, kX, kY };

struct Api {
  SharedObject object = open_toolkit_library("cusparse", CUSPARSE_VER_MAJOR);
  decltype(&cusparseCreate) create = PP_FIND(object, cusparseCreate);
  decltype(&cusparseDestroy) destroy = PP_FIND(object, cusparseDestroy);
  decltype(&cusparseSetStream) set_stream = PP_FIND(object, cusparseSetStream);
  decltype(&cusparseGetErrorString) describe = PP_FIND(object, cusparseGetErrorString);
  decltype(&cusparseCreateCsr) create_matrix = PP_FIND(object, cusparseCreateCsr);
  decltype(&cusparseDestroySpMat) destroy_matrix = PP_FIND(object, cusparseDestroySpMat);
  decltype(&cusparseCreateDnVec) create_vector = PP_FIND(object, cusparseCreateDnVec);
  decltype(&cusparseDestroyDnVec) destroy_vector = PP_FIND(object, cusparseDestroyDnVec);
  decltype(&cusparseSpMV_bufferSize) scratch_size = PP_FIND(object, cusparseSpMV_bufferSize);
  decltype(&cusparseSpMV) multiply = PP_FIND(object, cusparseSpMV);

  static const Api& get() {
    static const Api instance;
    return instance;
  }

  void check(cusparseStatus_t status) const {
    if (status != CUSPARSE_STATUS_SUCCESS) {
      throw std::runtime_error(std::string("cuSPARSE failed: ") + describe(status));
    }
  }
};

// Calls cusparseSpMV or its size query, which differ in their last argument alone.
template <typename T>
void invoke(const Call& call, const Api& api, cusparseHandle_t handle, auto function, auto last) {
  const pp_problem& problem = call.problem;
  const cudaDataType type = sizeof(T) == 8 ? CUDA_R_64F : CUDA_R_32F;
  const cusparseIndexType_t index =
      is_wide(problem.types[kOffsets]) ? CUSPARSE_INDEX_64I : CUSPARSE_INDEX_32I;
  const auto length = [&](Array array) { return static_cast<int64_t>(problem.lengths[array]); };
  // The size query refuses null pointers, though it reads no array.
  alignas(16) char unread = 0;
  const auto address = [&](Array array) {
    return call.arrays != nullptr ? call.array<char>(array) : &unread;
  };
  const auto vector = [&](Array array) {
    cusparseDnVecDescr_t made = nullptr;
    api.check(api.create_vector(&made, length(array), address(array), type));
    return std::unique_ptr<cusparseDnVecDescr, decltype(api.destroy_vector)>(made,
                                                                             api.destroy_vector);
  };

  cusparseSpMatDescr_t made = nullptr;
  api.check(api.create_matrix(&made, length(kY), length(kX), length(kValues), address(kOffsets),
                              address(kColumns), address(kValues), index, index,
                              CUSPARSE_INDEX_BASE_ZERO, type));
  const std::unique_ptr<cusparseSpMatDescr, decltype(api.destroy_matrix)> a(made,
                                                                            api.destroy_matrix);
  const T alpha = call.scalar<T>(0);
  const T beta = call.scalar<T>(1);
  api.check(function(handle, CUSPARSE_OPERATION_NON_TRANSPOSE, &alpha, a.get(), vector(kX).get(),
                     &beta, vector(kY).get(), type, CUSPARSE_SPMV_ALG_DEFAULT, last));
}

class Cusparse final : public Library {
 public:
  explicit Cusparse(void* context) : handle_(context) {}

  std::uint64_t plan(const pp_problem& problem) override {
    if (problem.algorithm != PP_ALGORITHM_SPMV) {
      decline_algorithm();
    }
    const Call call{problem};
    require(!call.has(PP_PROBLEM_CHECKED), "it cannot check indices, so they must be trusted");
    require(is_floating(problem.types[kValues]), "it takes only floats");
    require(is_wide(problem.types[kOffsets]) ||
                std::max({problem.lengths[kValues], problem.lengths[kX], problem.lengths[kY]}) <
                    INT_MAX,
            "with 32-bit indices it takes lengths below 2^31");
    std::size_t bytes = 0;
    use(call, &Api::scratch_size, &bytes);
    return bytes;
  }

  void run(const Call& call) override { use(call, &Api::multiply, call.scratch()); }

 private:
  void use(const Call& call, auto function, auto last) {
    handle_.use(call.stream, [&](const Api& api, cusparseHandle_t handle) {
      with_floating(call.problem.types[kValues], [&](auto zero) {
        invoke<decltype(zero)>(call, api, handle, api.*function, last);
      });
    });
  }

  Handle<Api, cusparseHandle_t> handle_;
};

}  // namespace

std::unique_ptr<Library> open_library(const pp_device_info&, void* driver_context) {
  return std::make_unique<Cusparse>(driver_context);
}

}  // namespace pp::vendor
