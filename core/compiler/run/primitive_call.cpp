#include "run/primitive_call.hpp"

#include <algorithm>
#include <utility>

#include "ir/arithmetic.hpp"

namespace pp::compiler {
namespace {

using Role = Primitive::Role;

pp_value host_array(Type type, void* data, int64_t size) {
  return {PP_VALUE_HOST, static_cast<pp_type>(type), {.host = {data, static_cast<uint64_t>(size)}}};
}

pp_value array_of(Type type, const Bytes& bytes) {
  return bytes.host != nullptr || bytes.view.buffer == nullptr
             ? host_array(type, bytes.host, bytes.size())
             : pp_value{PP_VALUE_BUFFER, static_cast<pp_type>(type), {.buffer = bytes.view}};
}

// More than any array has, if it overflows.
int64_t multiply_add(int64_t count, int64_t stride, int64_t start) {
  return Pointer{.offset = start}.moved(count, stride).offset;
}

}  // namespace

PrimitiveCall::PrimitiveCall(const Stmt& stmt, Interpreter& host, Memory& memory)
    : stmt_(stmt),
      primitive_(*primitive_of(stmt)),
      scalars_(stmt.values.size()),
      values_(stmt.values.size()) {
  std::vector<std::pair<size_t, Pointer>> starts;
  for (size_t i = 0; i < stmt.values.size(); i++) {
    const Expr& argument = stmt.values[i];
    if (primitive_.parameters[i].role >= Role::Input) {
      starts.emplace_back(i, host.pointer_of(argument));
    } else {
      scalars_[i] = host.value_of(argument);
      values_[i] = {PP_VALUE_SCALAR, static_cast<pp_type>(argument->type), {{.u = scalars_[i].u}}};
    }
  }
  // Mapping a buffer for an output may move the inputs in it, so all are found twice.
  for (const bool is_final : {false, true}) {
    for (const auto& [i, start] : starts) {
      const Expr& argument = stmt.values[i];
      const bool is_output = primitive_.parameters[i].role == Role::Output;
      const int64_t size = multiply_add(extent_of(i), size_of(argument->type), 0);
      const Touch touch{start, size, Type::Void, argument->variable, stmt.position, is_output};
      values_[i] = array_of(argument->type, size > 0 ? memory.expose(touch) : Bytes());
      if (is_final && size > 0) {
        arrays_.push_back({values_[i], is_output});
      }
    }
  }
}

// In elements.
int64_t PrimitiveCall::extent_of(size_t array) const {
  switch (primitive_.algorithm) {
  case Algorithm::Gemv:
  case Algorithm::Gemm:
  case Algorithm::GemmStrided: {
    const auto [rows, columns, row_stride, column_stride] = layout_of(array);
    if (rows == 0 || columns == 0) {
      return 0;
    }
    if (row_stride < 0 || column_stride < 0) {
      throw SourceError(stmt_.position,
                        cat('\'', primitive_.name, "' was given a negative stride"));
    }
    return multiply_add(rows - 1, row_stride, multiply_add(columns - 1, column_stride, 1));
  }
  case Algorithm::Spmv: {
    const int64_t offsets = multiply_add(length(0), 1, 1);
    const int64_t extents[] = {offsets, length(2), length(2), length(1), 0, length(0)};
    return length(0) > 0 ? extents[array - 4] : 0;
  }
  default:  // The nearest length before it counts it.
    while (primitive_.parameters[array].role != Role::Length) {
      array--;
    }
    return length(array);
  }
}

PrimitiveCall::Layout PrimitiveCall::layout_of(size_t array) const {
  const bool is_vector = primitive_.algorithm == Algorithm::Gemv;
  const int64_t columns = is_vector ? 1 : length(1);
  const int64_t depth = length(is_vector ? 1 : 2);
  Layout layout{length(0), columns};
  if (std::cmp_equal(array, primitive_.find(Role::Input))) {
    layout = {length(0), depth};
  } else if (primitive_.parameters[array].role == Role::Input) {
    layout = {depth, columns};
  }
  const bool is_strided = primitive_.algorithm == Algorithm::GemmStrided;
  layout.row_stride = is_strided ? scalars_[array + 1].i : layout.columns;
  layout.column_stride = is_strided ? scalars_[array + 2].i : 1;
  return layout;
}

pp_matrix PrimitiveCall::matrix(size_t array) const {
  const auto size = [](int64_t number) {
    return static_cast<uint64_t>(std::max<int64_t>(number, 0));
  };
  const auto [rows, columns, row_stride, column_stride] = layout_of(array);
  return {sizeof(pp_matrix), values_[array],   size(rows),
          size(columns),     size(row_stride), size(column_stride)};
}

pp_status PrimitiveCall::multiply(pp_algorithms* algorithms,
                                  const pp_algorithm_options* options) const {
  const size_t first = primitive_.find(Role::Input);
  const size_t output = primitive_.find(Role::Output);
  const pp_value& alpha = values_[first - 1];
  const pp_value& beta = values_[output - 1];
  const pp_matrix a = matrix(first);
  const pp_matrix b = matrix(first + (primitive_.algorithm == Algorithm::GemmStrided ? 3 : 1));
  const pp_matrix c = matrix(output);
  return c.columns == 1 && b.row_stride == 1 && c.row_stride == 1
             ? pp_gemv(algorithms, alpha, &a, b.elements, beta, c.elements, options)
             : pp_gemm(algorithms, alpha, &a, &b, beta, &c, options);
}

pp_status PrimitiveCall::run(pp_algorithms* algorithms, pp_function* function,
                             const pp_algorithm_options& options) {
  const std::vector<pp_value>& v = values_;
  const pp_algorithm_options* how = &options;
  const int chosen = primitive_.find(Role::Operator);
  const pp_operator op{chosen < 0 ? 0 : static_cast<pp_operator_kind>(scalars_[chosen].i),
                       function};
  const Type type = stmt_.variable ? stmt_.variable->type : Type::I64;
  const pp_value result = host_array(type, &result_, size_of(type));
  switch (primitive_.algorithm) {
  case Algorithm::Fill:
    return pp_fill(algorithms, v[1], v[2], how);
  case Algorithm::Random:
    return pp_random(algorithms, scalars_[1].u, scalars_[2].u, v[3], how);
  case Algorithm::Reduce:
    return pp_reduce(algorithms, v[1], op, v[3], result, how);
  case Algorithm::ArgMin:
    return pp_arg_min(algorithms, v[1], result, how);
  case Algorithm::ArgMax:
    return pp_arg_max(algorithms, v[1], result, how);
  case Algorithm::InclusiveScan:
    return pp_inclusive_scan(algorithms, v[1], op, v[3], how);
  case Algorithm::ExclusiveScan:
    return pp_exclusive_scan(algorithms, v[1], op, v[3], v[4], how);
  case Algorithm::InclusiveSegmentedScan:
    return pp_inclusive_segmented_scan(algorithms, v[1], v[2], op, v[4], how);
  case Algorithm::ExclusiveSegmentedScan:
    return pp_exclusive_segmented_scan(algorithms, v[1], v[2], op, v[4], v[5], how);
  case Algorithm::Histogram:
    return pp_histogram(algorithms, v[1], v[2], v[3], v[5], how);
  case Algorithm::Select:
    return pp_select(algorithms, v[1], v[2], v[3], result, how);
  case Algorithm::SelectIf:
    return pp_select_if(algorithms, v[1], function, nullptr, v[3], result, how);
  case Algorithm::SelectWith:
    return pp_select_if(algorithms, v[1], function, &v[3], v[4], result, how);
  case Algorithm::Unique:
    return pp_unique(algorithms, v[1], v[2], result, how);
  case Algorithm::ReduceByKey:
    return pp_reduce_by_key(algorithms, v[1], v[2], op, v[4], v[5], result, how);
  case Algorithm::Sort:
    return pp_sort(algorithms, v[1], PP_ASCENDING, how);
  case Algorithm::SortDescending:
    return pp_sort(algorithms, v[1], PP_DESCENDING, how);
  case Algorithm::SortByKey:
    return pp_sort_by_key(algorithms, v[1], v[2], PP_ASCENDING, how);
  case Algorithm::SortByKeyDescending:
    return pp_sort_by_key(algorithms, v[1], v[2], PP_DESCENDING, how);
  case Algorithm::LowerBound:
    return pp_lower_bound(algorithms, v[1], v[3], v[4], how);
  case Algorithm::UpperBound:
    return pp_upper_bound(algorithms, v[1], v[3], v[4], how);
  case Algorithm::Gather:
    return pp_gather(algorithms, v[1], v[3], v[4], how);
  case Algorithm::Scatter:
    return pp_scatter(algorithms, v[1], v[2], v[4], how);
  case Algorithm::Gemv:
  case Algorithm::Gemm:
  case Algorithm::GemmStrided:
    return multiply(algorithms, how);
  case Algorithm::Spmv: {
    const pp_csr_matrix a{sizeof a, v[4], v[5], v[6]};
    return length(0) == 0 ? PP_OK : pp_spmv(algorithms, v[3], &a, v[7], v[8], v[9], how);
  }
  }
  throw InternalError("a request for " + stmt_.text);
}

Scalar PrimitiveCall::result() const {
  return stmt_.variable ? load_scalar(&result_, stmt_.variable->type) : Scalar();
}

}  // namespace pp::compiler
