#include "serial.hpp"

#include <array>
#include <new>

#include "support/error.hpp"

// A library may not abort.
#define PP_SERIAL_FAIL(reason) throw pp::compiler::Error(PP_ERROR_INVALID_ARGUMENT, reason)
#define PP_SERIAL_OUT_OF_MEMORY() throw std::bad_alloc()
#include <perfport/primitives.h>

namespace pp::algorithms {

namespace {

bool is_floating(pp_type type) {
  return type == PP_TYPE_F32 || type == PP_TYPE_F64;
}

pp_serial_array array_of(pp_type type, void* data) {
  const bool is_wide = type == PP_TYPE_I64 || type == PP_TYPE_U64 || type == PP_TYPE_F64;
  const bool is_byte = type == PP_TYPE_BOOL || type == PP_TYPE_I8 || type == PP_TYPE_U8;
  const bool is_signed = type == PP_TYPE_I32 || type == PP_TYPE_I64;
  const int64_t size = is_wide ? 8 : 4;
  const pp_serial_kind integers = is_signed ? PP_SERIAL_SIGNED : PP_SERIAL_UNSIGNED;
  return {static_cast<char*>(data), is_byte ? 1 : size,
          is_floating(type) ? PP_SERIAL_FLOATING : integers};
}

pp_serial_value value_of(pp_serial_array type, pp_scalar scalar) {
  return pp_serial_narrow(type, type.kind == PP_SERIAL_FLOATING ? pp_serial_real(scalar.f)
                                                                : pp_serial_integer(scalar.u));
}

struct Callback {
  const UserFunction& function;
  pp_serial_array type;
  bool is_predicate;

  pp_scalar scalar_of(pp_serial_value x) const {
    return type.kind == PP_SERIAL_FLOATING ? pp_scalar{.f = x.real} : pp_scalar{.u = x.bits};
  }

  static pp_serial_value call(const pp_serial_operator* op, pp_serial_value x, pp_serial_value y) {
    const auto& self = *static_cast<const Callback*>(op->context);
    const pp_scalar result = self.function(self.scalar_of(x), self.scalar_of(y));
    return self.is_predicate ? pp_serial_integer(result.u) : value_of(self.type, result);
  }
};

// The array whose type the scalars and the operator have.
size_t main_array(pp_algorithm_kind algorithm) {
  return algorithm == PP_ALGORITHM_SPMV                                                        ? 2
         : algorithm == PP_ALGORITHM_SEGMENTED_SCAN || algorithm == PP_ALGORITHM_REDUCE_BY_KEY ? 1
                                                                                               : 0;
}

}  // namespace

void run_serially(const pp_problem& problem, void* const* arrays, const UserFunction& function) {
  std::array<pp_serial_array, PP_PROBLEM_ARRAYS> a{};
  std::array<int64_t, PP_PROBLEM_ARRAYS> n{};
  for (uint32_t i = 0; i < problem.array_count; i++) {
    a[i] = array_of(problem.types[i], arrays[i]);
    n[i] = int64_t(problem.lengths[i]);
  }
  const pp_serial_array type = a[main_array(problem.algorithm)];
  const pp_serial_value first = value_of(type, problem.scalars[0]);
  const pp_serial_value second = value_of(type, problem.scalars[1]);
  const Callback callback{function, type, problem.algorithm == PP_ALGORITHM_SELECT_IF};
  const pp_serial_operator op{problem.op == PP_OPERATOR_FUNCTION ? 0 : problem.op, Callback::call,
                              nullptr, &callback};
  const auto has = [&](uint32_t flag) { return (problem.flags & flag) != 0; };
  const auto give = [&](size_t array, int64_t number) {
    pp_serial_set(a[array], 0, pp_serial_integer(uint64_t(number)));
  };
  const auto matrix = [&](size_t array) {
    return pp_serial_matrix_of(a[array], int64_t(problem.strides[array][0]),
                               int64_t(problem.strides[array][1]));
  };

  switch (problem.algorithm) {
  case PP_ALGORITHM_FILL:
    return pp_serial_fill(n[0], first, a[0]);
  case PP_ALGORITHM_RANDOM:
    return pp_serial_random(n[0], problem.scalars[0].u, problem.scalars[1].u, a[0]);
  case PP_ALGORITHM_REDUCE:
    return pp_serial_set(a[1], 0, pp_serial_reduce(n[0], a[0], op, first));
  case PP_ALGORITHM_ARG_EXTREME:
    return give(1, pp_serial_arg_extreme(n[0], a[0], problem.op));
  case PP_ALGORITHM_SCAN:
    return pp_serial_scan(n[0], pp_serial_no_keys(), a[0], op, has(PP_PROBLEM_EXCLUSIVE), first,
                          a[1]);
  case PP_ALGORITHM_SEGMENTED_SCAN:
    return pp_serial_scan(n[0], a[0], a[1], op, has(PP_PROBLEM_EXCLUSIVE), first, a[2]);
  case PP_ALGORITHM_HISTOGRAM:
    return pp_serial_histogram(n[0], a[0], first, second, n[1], a[1]);
  case PP_ALGORITHM_SELECT:
    return give(3, pp_serial_select(n[0], a[0], a[1], a[2]));
  case PP_ALGORITHM_SELECT_IF:
    return give(2, pp_serial_select_if(n[0], a[0], op, first, a[1]));
  case PP_ALGORITHM_UNIQUE:
    return give(2, pp_serial_unique(n[0], a[0], a[1]));
  case PP_ALGORITHM_REDUCE_BY_KEY:
    return give(4, pp_serial_reduce_by_key(n[0], a[0], a[1], op, a[2], a[3]));
  case PP_ALGORITHM_SORT:
    return pp_serial_sort(n[0], a[0], has(PP_PROBLEM_DESCENDING));
  case PP_ALGORITHM_SORT_BY_KEY:
    return pp_serial_sort_by_key(n[0], a[0], a[1], has(PP_PROBLEM_DESCENDING));
  case PP_ALGORITHM_SEARCH:
    return pp_serial_search(n[0], a[0], n[1], a[1], a[2], has(PP_PROBLEM_UPPER_BOUND));
  case PP_ALGORITHM_GATHER:
    return pp_serial_gather(n[0], a[0], n[1], a[1], a[2]);
  case PP_ALGORITHM_SCATTER:
    return pp_serial_scatter(n[0], a[0], a[1], n[2], a[2]);
  case PP_ALGORITHM_GEMV:
  case PP_ALGORITHM_GEMM:
    return pp_serial_gemm(int64_t(problem.rows), int64_t(problem.columns), int64_t(problem.depth),
                          first, matrix(0), matrix(1), second, matrix(2));
  case PP_ALGORITHM_SPMV:
    return pp_serial_spmv(n[4], n[3], n[2], first, a[0], a[1], a[2], a[3], second, a[4]);
  }
  throw compiler::InternalError("an algorithm has no serial version");
}

}  // namespace pp::algorithms
