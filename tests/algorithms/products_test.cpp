// Linear algebra.
#include <span>

#include "fixture.hpp"

namespace pp::test {
namespace {

enum class Storage : uint8_t { Rows, Columns, PaddedRows, PaddedColumns, EveryOther };

template <typename T>
struct Dense {
  Dense(size_t row_count, size_t column_count, Storage storage,
        const std::function<std::vector<T>(size_t)>& fill)
      : rows(row_count), columns(column_count) {
    const size_t padding = storage >= Storage::PaddedRows ? 3 : 0;
    const bool by_columns = storage == Storage::Columns || storage == Storage::PaddedColumns;
    const size_t step = storage == Storage::EveryOther ? 2 : 1;
    row_stride = by_columns ? step : step * columns + padding;
    column_stride = by_columns ? rows + padding : step;
    elements = fill(by_columns ? column_stride * columns : row_stride * rows);
  }

  T& operator()(size_t i, size_t j) { return elements[i * row_stride + j * column_stride]; }
  pp_matrix matrix(Array<T> copy) const {
    return {sizeof(pp_matrix), copy.get(), rows, columns, row_stride, column_stride};
  }

  size_t rows;
  size_t columns;
  size_t row_stride = 0;
  size_t column_stride = 0;
  std::vector<T> elements;
};

template <typename T>
T multiply_add(T a, T b, T c) {
  return combine(PP_OPERATOR_SUM, combine(PP_OPERATOR_PRODUCT, a, b), c);
}

template <typename T>
T updated(T alpha, T sum, T beta, T old) {
  return multiply_add<T>(alpha, alpha == 0 ? 0 : sum,
                         beta == 0 ? 0 : multiply_add<T>(beta, old, 0));
}

// For what must not be read.
template <typename T>
std::vector<T> nans(size_t length) {
  return std::vector<T>(length, std::is_integral_v<T> ? 77 : std::numeric_limits<T>::quiet_NaN());
}

struct Product {
  size_t rows;
  size_t columns;
  size_t depth;
  Storage a;
  Storage b;
  Storage c;
  int alpha;
  int beta;
};

template <typename T>
void check_product(const Algorithms& run, const Product& product, bool is_gemv,
                   const std::function<std::vector<T>(size_t)>& fill) {
  const auto alpha = static_cast<T>(product.alpha);
  const auto beta = static_cast<T>(product.beta);
  Dense<T> a(product.rows, product.depth, product.a, alpha == 0 ? nans<T> : fill);
  Dense<T> b(product.depth, product.columns, product.b, fill);
  Dense<T> c(product.rows, product.columns, product.c, beta == 0 ? nans<T> : fill);
  Dense<T> expected = c;
  for (size_t i = 0; i < c.rows; i++) {
    for (size_t j = 0; j < c.columns; j++) {
      T sum = 0;
      for (size_t k = 0; k < a.columns; k++) {
        sum = multiply_add(a(i, k), b(k, j), sum);
      }
      expected(i, j) = updated(alpha, sum, beta, c(i, j));
    }
  }
  Buffer<T> left(shared_context(), a.elements);
  Buffer<T> right(shared_context(), b.elements);
  Buffer<T> result(shared_context(), c.elements);
  is_gemv ? run.gemv(alpha, a.matrix(left), right, beta, result)
          : run.gemm(alpha, a.matrix(left), b.matrix(right), beta, c.matrix(result));
  result.read(c.elements);
  EXPECT_TRUE(are_same(c.elements, expected.elements, false))
      << c.rows << " by " << c.columns << " by " << a.columns << ", type " << type_of<T>();
}

TEST_P(EveryVariant, MultipliesDenseMatrices) {
  using enum Storage;
  const Product gemms[] = {{67, 45, 33, Rows, Columns, PaddedRows, 2, 3},
                           {5, 7, 0, Rows, Rows, Rows, 2, 3},
                           {0, 7, 3, Rows, Rows, Rows, 1, 0},
                           {128, 128, 64, Rows, Rows, Rows, 1, 0},
                           {70, 131, 29, PaddedColumns, PaddedRows, Columns, 1, 1},
                           {33, 35, 37, Columns, PaddedColumns, PaddedColumns, 3, 0},
                           {9, 11, 13, EveryOther, Rows, EveryOther, 1, 0},
                           {1, 1, 1, Rows, Rows, Rows, 2, 3},
                           {1, 40, 9, Columns, Rows, Columns, 2, 3},
                           {6, 6, 6, Rows, Rows, Rows, 0, 2},
                           {6, 6, 6, Rows, Rows, Rows, 0, 0}};
  const Product gemvs[] = {
      {131, 1, 77, PaddedRows, Rows, Rows, 2, 3}, {0, 1, 4, Rows, Rows, Rows, 1, 0},
      {1000, 1, 130, Columns, Rows, Rows, 1, 0},  {3, 1, 20001, Rows, Rows, Rows, 1, 0},
      {17, 1, 19, EveryOther, Rows, Rows, 1, 1},  {1, 1, 1, Rows, Rows, Rows, 2, 3},
      {5, 1, 0, Rows, Rows, Rows, 1, 0},          {5, 1, 5, Rows, Rows, Rows, 0, 2}};
  const auto check = [&]<typename T>(T, size_t most) {
    for (const bool is_gemv : {false, true}) {
      const std::span<const Product> all = is_gemv ? std::span<const Product>(gemvs) : gemms;
      for (const Product& product : all.first(std::min(most, all.size()))) {
        attempt([&] {
          check_product<T>(run_, product, is_gemv, [&](size_t n) { return numbers<T>(n); });
        });
      }
    }
  };
  check(float(), is_thorough() ? SIZE_MAX : 2);
  if (is_thorough()) {
    check(double(), SIZE_MAX);
    check(int(), 2);
    check(uint64_t(), 1);
  }
}

TEST_P(EveryVariant, MultipliesHostArraysAtAnyAlignment) {
  constexpr size_t kSide = 32;
  constexpr size_t kArea = kSide * kSide;
  const auto square = [](Array<float> elements) {
    return pp_matrix{sizeof(pp_matrix), elements.get(), kSide, kSide, kSide, 1};
  };
  for (const size_t offset : {0, 1, 4}) {
    alignas(64) std::array<float, 4 * kArea> memory{};
    const auto part = [&](size_t i) { return Span(&memory.at(i * kArea + offset), kArea); };
    const std::vector<float> b = numbers<float>(kArea);
    std::ranges::copy(b, part(1).data());
    for (size_t i = 0; i < kSide; i++) {
      part(0).data()[i * (kSide + 1)] = 1;
    }
    attempt([&] {
      run_.gemm(1.0F, square(part(0)), square(part(1)), 0.0F, square(part(2)));
      EXPECT_TRUE(are_same(std::vector(part(2).data(), part(2).data() + kArea), b, false))
          << offset;
    });
  }
}

template <typename T, typename Index>
struct Sparse {
  std::vector<Index> offsets = {0};
  std::vector<Index> columns;
  std::vector<T> values;
  std::vector<T> x;

  void check(const Algorithms& run, T alpha, T beta, std::vector<T> y) const {
    std::vector<T> expected = y;
    for (size_t i = 0; i < y.size(); i++) {
      T sum = 0;
      for (Index k = offsets[i]; k < offsets[i + 1]; k++) {
        sum = multiply_add(values[k], x[columns[k]], sum);
      }
      expected[i] = updated(alpha, sum, beta, y[i]);
    }
    run.spmv(alpha, offsets, columns, values, x, beta, y);
    EXPECT_TRUE(are_same(y, expected, false));
  }
};

TEST_P(EveryVariant, MultipliesSparseMatrices) {
  const auto check = [&]<typename T, typename Index>(T, Index, const Algorithms& run) {
    for (const size_t rows : {1001, 0, 1, 40}) {
      Sparse<T, Index> a{.x = numbers<T>(333)};
      for (size_t i = 0; i < rows; i++) {
        const size_t entries = rows == 40 ? 0 : below(100) == 0 ? 700 : below(9);
        std::generate_n(std::back_inserter(a.columns), entries, [&] { return below(a.x.size()); });
        a.offsets.push_back(static_cast<Index>(a.columns.size()));
      }
      a.values = numbers<T>(a.columns.size());
      attempt([&] { a.check(run, 2, 3, numbers<T>(rows)); });
      if (!is_thorough()) {
        return;
      }
      attempt([&] { a.check(run, 1, 0, nans<T>(rows)); });
    }
  };
  check(float(), int(), run_);
  if (is_thorough()) {
    check(double(), int(), run_.trusting_indices());
    check(float(), int64_t(), run_.trusting_indices());
    check(int64_t(), uint32_t(), run_);
  }
}

TEST_P(EveryVariant, RefusesAMalformedSparseMatrix) {
  const Sparse<float, int> good{{0, 2, 2, 3}, {0, 2, 1}, {1, 2, 3}, {4, 5, 6}};
  if (!attempt([&] { good.check(run_, 2, 3, {1, 1, 1}); })) {
    return;
  }
  const auto refuses = [&](const std::vector<int>& offsets, const std::vector<int>& columns) {
    std::vector<float> y(3);
    EXPECT_REFUSED(run_.spmv(2, offsets, columns, good.values, good.x, 3, y),
                   "'offsets' must rise from 0 to the 3 entries");
  };
  refuses({1, 2, 2, 3}, good.columns);
  refuses({0, 2, 1, 3}, good.columns);
  refuses({0, 2, 2, 2}, good.columns);
  refuses({0, INT32_MAX, 2, 3}, good.columns);
  refuses({0, -5, 2, 3}, good.columns);
  refuses(good.offsets, {0, 3, 1});
  refuses(good.offsets, {0, 2, -1});
}

}  // namespace
}  // namespace pp::test
