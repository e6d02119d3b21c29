#pragma once

#include "ir/expr.hpp"

namespace pp::compiler {

// Whether the node itself divides integers by what may be zero.
inline bool may_divide_by_zero(const Expr& node) {
  return (node->op == Op::Divide || node->op == Op::Remainder) && is_integer(node->type) &&
         (!is_constant(node->operands[1]) || is_constant(node->operands[1], 0));
}

}  // namespace pp::compiler
