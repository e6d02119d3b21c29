#include "baselines/cublas.hpp"

#include <stdexcept>
#include <string>

#include "harness/data.hpp"
#include "harness/timing.hpp"

namespace pp::bench {
namespace {

constexpr int kAsStored = 0;
constexpr int kTransposed = 1;

struct Cublas {
  Library library = open_toolkit_library("cublas");
  int (*create)(void**) = library["cublasCreate_v2"];
  int (*destroy)(void*) = library["cublasDestroy_v2"];
  int (*set_stream)(void*, void*) = library["cublasSetStream_v2"];
  const char* (*status_name)(int) = library["cublasGetStatusName"];
  int (*dgemv)(void*, int, int, int, const double*, const void*, int, const void*, int,
               const double*, void*, int) = library["cublasDgemv_v2"];
  int (*ddot)(void*, int, const void*, int, const void*, int, double*) = library["cublasDdot_v2"];
};

const Cublas& cublas() {
  static const Cublas instance;
  return instance;
}

void check_cublas(int status) {
  if (status != 0) {
    throw std::runtime_error(std::string("cuBLAS failed: ") + cublas().status_name(status));
  }
}

}  // namespace

CublasMatvec::CublasMatvec(int ordinal, std::span<const double> y, std::span<const double> matrix,
                           std::span<const double> x)
    : card_(ordinal) {
  const CudaCard::Current current(card_);
  y_ = card_.upload(std::as_bytes(y));
  matrix_ = card_.upload(std::as_bytes(matrix));
  x_ = card_.upload(std::as_bytes(x));
  product_ = card_.allocate(y.size_bytes());
  check_cublas(cublas().create(&handle_));
  card_.on_close([handle = handle_] { cublas().destroy(handle); });
  check_cublas(cublas().set_stream(handle_, card_.stream()));
}

double CublasMatvec::time(int rows, int columns, bool is_row_major, double& result) {
  const CudaCard::Current current(card_);
  card_.poison(product_, rows * sizeof(double));
  result = kPoison<double>;
  // To cuBLAS, a row-major matrix is the transpose of a column-major one.
  const int stored_rows = is_row_major ? columns : rows;
  const int stored_columns = is_row_major ? rows : columns;
  const double one = 1;
  const double zero = 0;
  return seconds_of([&] {
    check_cublas(cublas().dgemv(handle_, is_row_major ? kTransposed : kAsStored, stored_rows,
                                stored_columns, &one, matrix_, stored_rows, x_, 1, &zero, product_,
                                1));
    // With its result on the host, ddot waits.
    check_cublas(cublas().ddot(handle_, rows, y_, 1, product_, 1, &result));
  });
}

}  // namespace pp::bench
