// Shorthand for passes that write index arithmetic.
#pragma once

#include "ir/stmt.hpp"

namespace pp::compiler {

#define PP_EXPR_OPERATOR(symbol, op)                                 \
  inline Expr operator symbol(const Expr& left, const Expr& right) { \
    return binary(op, left, right);                                  \
  }                                                                  \
  inline Expr operator symbol(const Expr& left, int64_t right) {     \
    return binary(op, left, integer(right, left->type));             \
  }
PP_EXPR_OPERATOR(+, Op::Add)
PP_EXPR_OPERATOR(-, Op::Subtract)
PP_EXPR_OPERATOR(*, Op::Multiply)
PP_EXPR_OPERATOR(/, Op::Divide)
PP_EXPR_OPERATOR(%, Op::Remainder)
#undef PP_EXPR_OPERATOR

inline Expr less(const Expr& a, const Expr& b) {
  return binary(Op::Less, a, b);
}
inline Expr at_most(const Expr& a, const Expr& b) {
  return binary(Op::LessEqual, a, b);
}
inline Expr equal(const Expr& a, const Expr& b) {
  return binary(Op::Equal, a, b);
}
inline Expr both(const Expr& a, const Expr& b) {
  return binary(Op::And, a, b);
}
inline Expr either(const Expr& a, const Expr& b) {
  return binary(Op::Or, a, b);
}
inline Expr negation(const Expr& a) {
  return unary(Op::Not, a);
}
inline Expr minimum(const Expr& a, const Expr& b) {
  return binary(Op::Min, a, b);
}
inline Expr maximum(const Expr& a, const Expr& b) {
  return binary(Op::Max, a, b);
}
inline Expr ceil_divide(const Expr& a, const Expr& b) {
  return (a + (b - 1)) / b;
}

// Appends `name = value`, and gives a read of the new variable.
inline Expr let(Block& block, const std::string& name, const Expr& value) {
  if (is_constant(value) || value->op == Op::Read) {
    return value;
  }
  const Variable variable = make_variable(name, value->type);
  block.push_back(assign(variable, value));
  return read(variable);
}

inline void append_if(Block& block, const Expr& condition, Block body) {
  if (is_constant(condition, 1)) {
    append(block, std::move(body));
  } else if (!body.empty()) {
    block.push_back(if_then(condition, std::move(body)));
  }
}

inline Stmt barrier() {
  return simple_stmt(StmtKind::Barrier);
}

}  // namespace pp::compiler
