#include "common/blas.hpp"

#include <climits>
#include <optional>

#include "common/types.hpp"

namespace pp::vendor {
namespace {

int to_int(std::uint64_t size) {
  require(size <= INT_MAX, "it takes sizes and strides below 2^31");
  return static_cast<int>(size);
}

struct Matrix {
  std::size_t array;
  std::uint64_t rows;
  std::uint64_t columns;
  std::uint64_t row_stride;
  std::uint64_t column_stride;

  Matrix transposed() const { return {array, columns, rows, column_stride, row_stride}; }

  // If it is column-major. The stride of a side of one element means nothing.
  std::optional<std::uint64_t> leading() const {
    const std::uint64_t stride = columns == 1 ? rows : column_stride;
    return (rows == 1 || row_stride == 1) && stride >= rows ? std::optional(stride) : std::nullopt;
  }

  BlasMatrix for_blas() const {
    const bool is_transposed = !leading();
    const std::optional<std::uint64_t> stride = is_transposed ? transposed().leading() : leading();
    require(stride.has_value(), "it takes matrices whose rows or columns have no gaps or overlap");
    return {array, is_transposed, to_int(*stride)};
  }
};

Matrix matrix_of(const pp_problem& problem, std::size_t array, std::uint64_t rows,
                 std::uint64_t columns) {
  return {array, rows, columns, problem.strides[array][0], problem.strides[array][1]};
}

Gemm product(const Matrix& a, const Matrix& b, const Matrix& c) {
  return {to_int(c.rows), to_int(c.columns), to_int(a.columns),
          a.for_blas(),   b.for_blas(),      c.for_blas()};
}

}  // namespace

void require_blas_product(const pp_problem& problem) {
  if (problem.algorithm == PP_ALGORITHM_GEMM) {
    gemm_of(problem);
  } else if (problem.algorithm == PP_ALGORITHM_GEMV) {
    gemv_of(problem);
  } else {
    decline_algorithm();
  }
  require(is_floating(problem.types[0]), "it takes only floats");
}

Gemm gemm_of(const pp_problem& problem) {
  const Matrix a = matrix_of(problem, 0, problem.rows, problem.depth);
  const Matrix b = matrix_of(problem, 1, problem.depth, problem.columns);
  const Matrix c = matrix_of(problem, 2, problem.rows, problem.columns);
  // BLAS cannot transpose its output.
  return c.leading() ? product(a, b, c) : product(b.transposed(), a.transposed(), c.transposed());
}

Gemv gemv_of(const pp_problem& problem) {
  require(matrix_of(problem, 1, problem.depth, 1).leading() &&
              matrix_of(problem, 2, problem.rows, 1).leading(),
          "it takes vectors with no gaps");
  const BlasMatrix a = matrix_of(problem, 0, problem.rows, problem.depth).for_blas();
  const int rows = to_int(problem.rows);
  const int depth = to_int(problem.depth);
  return a.is_transposed ? Gemv{depth, rows, a} : Gemv{rows, depth, a};
}

}  // namespace pp::vendor
