// Expressions in WGSL, once they have been lowered. Each text can stand as an operand.
#pragma once

#include "emit/wgsl/memory.hpp"
#include "emit/wgsl/widths.hpp"
#include "ir/walk.hpp"

namespace pp::compiler::wgsl {

class Printer {
 public:
  Printer(const Block& body, const Widths& widths, Memory& memory);

  // Of a pointer: the u32 that says at which element of its binding it starts.
  const std::string& name(const Variable& variable);

  // A wide variable whose values all fit is an i32.
  bool is_narrowed(const Variable& variable) const;
  std::string_view type_of(const Variable& variable) const;
  std::string value_for(const Variable& variable, const Expr& value);

  std::string text(const Expr& expr);
  // An integer's low 32 bits, as a u32. Most need none of the others to be computed.
  std::string word(const Expr& expr);
  // For Memory: where the piece of `count` elements from `index` on lies.
  std::string place(const Variable& pointer, const Expr& index, int64_t count = 1);

 private:
  std::string as_i32(const Expr& expr);
  std::string cast_text(const Expr& expr);
  std::string comparison_text(const ExprNode& node);
  std::string float_text(const ExprNode& node);
  std::string term(const Expr& expr, bool may_cancel, bool is_factor);
  std::string integer_text(const Expr& expr);
  std::string wide_text(const ExprNode& node);
  std::string arithmetic_word(const Expr& expr);
  std::string quotient_word(const ExprNode& node);
  std::string arguments(const ExprNode& node);
  bool needs_only_words(const Expr& expr) const;

  const Widths& widths_;
  Memory& memory_;
  VariableSet sums_;    // floats that may hold a sum or a difference
  VariableSet scaled_;  // and a product with a constant
  std::unordered_map<Variable, std::string> names_;
};

}  // namespace pp::compiler::wgsl
