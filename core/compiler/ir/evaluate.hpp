#pragma once

#include <optional>
#include <unordered_map>

#include "ir/expr.hpp"

namespace pp::compiler {

// Supplies what an expression cannot compute by itself.
class Environment {
 public:
  virtual ~Environment() = default;
  virtual Scalar read(const ExprNode& node) = 0;
  virtual Scalar load(const ExprNode& node, int64_t index) = 0;
  virtual int64_t byte_address(const ExprNode& node, int64_t index) = 0;
  virtual Scalar divide_by_zero(const ExprNode& node) = 0;
};

Scalar evaluate(const Expr& expr, Environment& environment);

using Values = std::unordered_map<const VariableInfo*, Scalar>;

// Empty if the expression needs memory or a variable that has no value, or divides by zero.
std::optional<Scalar> try_evaluate(const Expr& expr, const Values& values);

}  // namespace pp::compiler
