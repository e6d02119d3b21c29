#include "call.hpp"

#include <cmath>

#include "analysis/ranges.hpp"
#include "ir/arithmetic.hpp"
#include "run/module.hpp"

namespace pp::algorithms {
namespace {

bool is_known(pp_type type) {
  return type > PP_TYPE_VOID && type <= PP_TYPE_F64;
}

bool suits(Type type, Call::Kind kind) {
  return kind == Call::Kind::Flags
             ? is_integer(type) && size_of(type) != 2
             : size_of(type) >= 4 && (kind == Call::Kind::Numbers || is_integer(type));
}

bool holds(Type type, Scalar value, Type own) {
  if (is_float(type)) {
    return !is_float(own) || std::isinf(value.f) || !std::isinf(convert(value, own, type).f);
  }
  if (is_float(own) && !(std::abs(value.f) < 0x1p65 && std::trunc(value.f) == value.f)) {
    return false;
  }
  const Wide number = is_float(own)    ? static_cast<Wide>(value.f)
                      : is_signed(own) ? Wide{value.i}
                                       : Wide{value.u};
  return range_of(type).contains({number, number});
}

bool takes_elements(const Function& function, size_t count, Type type) {
  const auto is_element = [&](const Parameter& parameter) {
    return !parameter.variable->is_pointer && parameter.variable->type == type;
  };
  return function.parameters.size() == count && function.result &&
         std::ranges::all_of(function.parameters, is_element);
}

bool are_distinct(const pp_matrix& matrix) {
  const auto nests = [](uint64_t outer, uint64_t outer_stride, uint64_t inner, uint64_t stride) {
    return (inner <= 1 || stride > 0) && (outer <= 1 || outer_stride > (inner - 1) * stride);
  };
  return nests(matrix.rows, matrix.row_stride, matrix.columns, matrix.column_stride) ||
         nests(matrix.columns, matrix.column_stride, matrix.rows, matrix.row_stride);
}

}  // namespace

void Call::refuse(const std::string& why) const {
  throw Error(PP_ERROR_INVALID_ARGUMENT, why);
}

void Call::refuse_indices() const {
  if (task.is(PP_ALGORITHM_SPMV)) {
    refuse(cat("'offsets' must rise from 0 to the ", task.length(2), " entries, and 'columns' lie ",
               "within the ", task.length(3), " elements of 'x'"));
  }
  const size_t indexed = task.is(PP_ALGORITHM_GATHER) ? 0 : 2;
  refuse(
      cat("an index is outside the ", task.length(indexed), " elements of '", name(indexed), '\''));
}

void Call::add(const pp_value& value, pp_access access, Kind kind) {
  const size_t number = task.problem.array_count++;
  const auto type = static_cast<Type>(value.type);
  if (!is_known(value.type) || !suits(type, kind)) {
    refuse(cat('\'', name(number), "' needs ",
               kind == Kind::Flags      ? "bools, or integers of 8, 32 or 64 bits"
               : kind == Kind::Integers ? "integers of 32 or 64 bits"
                                        : "integers or floats of 32 or 64 bits",
               is_known(value.type) ? cat(", not ", name_of(type)) : ""));
  }
  arrays[number] = check_array(name(number), value, type, nullptr);
  const uint64_t size = arrays[number].view.size;
  if (size > INT64_MAX || size % size_of(type) != 0) {
    refuse(cat('\'', name(number), "' has ", size, " bytes, which is no length of an array of ",
               name_of(type)));
  }
  accesses[number] = access;
  task.problem.types[number] = value.type;
  task.problem.lengths[number] = size / size_of(type);
}

void Call::add_like(size_t model, const pp_value& value, pp_access access) {
  add(value, access);
  require_type_of(model);
  require_length_of(model);
}

void Call::add_answer(const pp_value& value, Type type) {
  answer = static_cast<int>(count());
  check_array(name(answer), value, type, nullptr);
  add(value, PP_ACCESS_DISCARD);
  require_length(1, "one");
}

void Call::add_fault() {
  const size_t number = task.problem.array_count++;
  accesses[number] = PP_ACCESS_READ_WRITE;
  task.problem.types[number] = PP_TYPE_I32;
  task.problem.lengths[number] = 1;
  task.problem.flags |= checks_indices ? PP_PROBLEM_CHECKED : 0;
}

void Call::add_matrix(const pp_matrix& matrix, pp_access access) {
  const size_t number = count();
  add(matrix.elements, access);
  require_type_of(0);
  const auto& [size, elements, rows, columns, row_stride, column_stride] = matrix;
  if (std::max({rows, columns, row_stride, column_stride}) > INT64_MAX) {
    refuse(cat("the matrix '", name(number), "' has a negative size or stride"));
  }
  const Wide reach = rows == 0 || columns == 0
                         ? 0
                         : Wide{rows - 1} * row_stride + Wide{columns - 1} * column_stride + 1;
  if (reach > task.length(number)) {
    refuse(cat("the ", rows, " by ", columns, " matrix '", name(number), "' reaches past its ",
               task.length(number), " elements"));
  }
  if (writes(number) && reach > 0 && !are_distinct(matrix)) {
    refuse(cat("the strides of '", name(number), "' interleave or repeat its elements"));
  }
  task.problem.lengths[number] = static_cast<uint64_t>(reach);
  arrays[number] = arrays[number].part(0, task.length(number) * size_of(task.type(number)));
  task.problem.strides[number][0] = row_stride;
  task.problem.strides[number][1] = column_stride;
}

void Call::require_type_of(size_t model) const {
  if (const size_t last = count() - 1; task.type(last) != task.type(model)) {
    refuse(cat('\'', name(last), "' needs ", name_of(task.type(model)), ", as '", name(model),
               "' has, not ", name_of(task.type(last))));
  }
}

void Call::require_length(uint64_t length, std::string_view model) const {
  if (const size_t last = count() - 1; task.problem.lengths[last] != length) {
    refuse(cat('\'', name(last), "' has ", task.length(last), " elements, but needs ", model,
               model == "one" ? "" : cat(": ", length)));
  }
}

void Call::require_length_of(size_t model) const {
  if (task.length(count() - 1) != task.length(model)) {
    require_length(task.length(model), cat("as many as '", name(model), '\''));
  }
}

void Call::require_room_for(uint64_t most) const {
  if (const size_t last = count() - 1; range_of(task.type(last)).high < most) {
    refuse(cat('\'', name(last), "' may have to hold ", most, ", so it needs 64-bit integers"));
  }
}

void Call::set_scalar(size_t number, const pp_value& value) {
  const std::string label(task.signature().scalars[number]);
  if (!is_known(value.type)) {
    refuse(cat('\'', label, "' needs a number"));
  }
  const auto own = static_cast<Type>(value.type);
  const Scalar given = check_scalar(label, value, own);
  const Type type = task.element_type();
  if (!holds(type, given, own)) {
    refuse(cat('\'', label, "' does not fit in ", name_of(type)));
  }
  task.problem.scalars[number].u = convert(given, own, type).u;
}

void Call::set_operator(const pp_operator& op) {
  const Type type = task.element_type();
  if (op.kind < PP_OPERATOR_SUM || op.kind > PP_OPERATOR_FUNCTION) {
    refuse("the operator is of no known kind");
  }
  if ((op.kind == PP_OPERATOR_FUNCTION) != (op.function != nullptr)) {
    refuse("an operator has a function if its kind is PP_OPERATOR_FUNCTION, and only then");
  }
  if (op.kind >= PP_OPERATOR_BIT_AND && op.kind <= PP_OPERATOR_BIT_XOR && is_float(type)) {
    refuse(cat("an operator on bits needs integers, not ", name_of(type)));
  }
  if (op.function != nullptr) {
    const Function& source = op.function->program().source;
    if (!takes_elements(source, 2, type) || source.result->type != type) {
      refuse(cat("the operator '", source.name, "' must take two ", name_of(type),
                 " and return one, as the elements are"));
    }
  }
  task.problem.op = op.kind;
  function = op.function;
}

void Call::set_predicate(pp_function* predicate, const pp_value* parameter) {
  if (predicate == nullptr) {
    refuse("the predicate is null");
  }
  const Function& source = predicate->program().source;
  const Type type = task.element_type();
  if (!takes_elements(source, parameter != nullptr ? 2 : 1, type) ||
      is_float(source.result->type)) {
    refuse(cat("the predicate '", source.name, "' must take ",
               parameter != nullptr ? "an element and the parameter, both " : "only an element, ",
               name_of(type), ", and return an integer"));
  }
  if (parameter != nullptr) {
    set_scalar(0, *parameter);
  }
  function = predicate;
}

void Call::set_order(pp_order order) {
  if (order != PP_ASCENDING && order != PP_DESCENDING) {
    refuse("the order must be PP_ASCENDING or PP_DESCENDING");
  }
  task.problem.flags |= order == PP_DESCENDING ? PP_PROBLEM_DESCENDING : 0;
}

bool overlap(const Bytes& a, const Bytes& b) {
  const auto start = [](const Bytes& bytes) {
    return bytes.view.buffer != nullptr ? bytes.view.offset
                                        : reinterpret_cast<uintptr_t>(bytes.host);
  };
  return !a.is_null() && !b.is_null() && a.view.buffer == b.view.buffer &&
         std::max(start(a), start(b)) < std::min(start(a) + a.view.size, start(b) + b.view.size);
}

}  // namespace pp::algorithms
