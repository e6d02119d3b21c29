// Expressions in the C family.
#pragma once

#include <optional>
#include <set>
#include <unordered_map>

#include "emit/dialect.hpp"
#include "ir/expr.hpp"

namespace pp::compiler {

// Identifiers are ours; of a user's name only letters and digits survive, as a hint.
std::string sanitised(std::string_view name);

// The x of the integer -x, however that is written; otherwise null.
Expr negated_integer(const ExprNode& node);

// The typedef that the prelude gives the type.
std::string_view c_type(Type type);

// What the code so far needs of the prelude.
struct Needs {
  std::set<std::string_view> functions;                 // C names from <math.h>
  std::set<std::pair<std::string_view, Type>> helpers;  // "min", "max" or "square"
  std::set<std::pair<Type, size_t>> vectors;
  bool fp64 = false;
  bool atomics64 = false;
  bool streams = false;
  bool fetches = false;
  bool pins = false;
  bool guarded_stores = false;
  bool checks = false;
  bool register_row = false;
  bool running_sums = false;
};

class ExpressionPrinter {
 public:
  ExpressionPrinter(const Dialect& language, Needs& so_far) : dialect(language), needs(so_far) {}

  const Dialect& dialect;
  Needs& needs;

  const std::string& name(const Variable& variable);
  std::string_view type(Type type);
  std::string element(const Variable& array, const Expr& index);
  std::string text(const Expr& expr);  // with no parentheses around it

 private:
  std::string operand(const Expr& expr);
  std::string constant_text(const ExprNode& node);
  std::optional<std::string> hidden_one(const Expr& expr) const;
  std::string cast_text(const ExprNode& node);
  std::string helper_text(std::string_view helper, Type of, const std::vector<Expr>& arguments);
  std::string call_text(std::string_view function, const std::vector<Expr>& arguments,
                        bool is_minimum);

  std::unordered_map<Variable, std::string> names_;
};

}  // namespace pp::compiler
