// One call of primitives.h, made through the public interface of algorithms.h.
#pragma once

#include <perfport/algorithms.h>

#include "exec/interpreter.hpp"
#include "ir/primitives.hpp"

namespace pp::compiler {

class PrimitiveCall {
 public:
  struct Array {
    pp_value value;
    bool is_output;
  };

  // Evaluates the arguments, and checks the lengths against the arrays. The arrays are the host's
  // if `memory` is mapped, and otherwise buffers.
  PrimitiveCall(const Stmt& stmt, Interpreter& host, Memory& memory);

  const std::vector<Array>& arrays() const { return arrays_; }

  // `function` is the user's, if the statement names one.
  pp_status run(pp_algorithms* algorithms, pp_function* function,
                const pp_algorithm_options& options);

  Scalar result() const;

 private:
  // Of a dense matrix.
  struct Layout {
    int64_t rows;
    int64_t columns;
    int64_t row_stride;
    int64_t column_stride;
  };

  int64_t length(size_t argument) const { return std::max<int64_t>(scalars_[argument].i, 0); }
  int64_t extent_of(size_t array) const;
  Layout layout_of(size_t array) const;
  pp_matrix matrix(size_t array) const;
  pp_status multiply(pp_algorithms* algorithms, const pp_algorithm_options* options) const;

  const Stmt& stmt_;
  const Primitive& primitive_;
  std::vector<Scalar> scalars_;   // by argument
  std::vector<pp_value> values_;  // likewise
  std::vector<Array> arrays_;
  uint64_t result_ = 0;
};

}  // namespace pp::compiler
