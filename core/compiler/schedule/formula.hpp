// Host arithmetic as text, so that a plan can be stored with no IR. A formula is words in postfix
// order: a name, `i64#5` (a constant's bits), or `i64.add` (an operation on that type).
#pragma once

#include <functional>
#include <map>
#include <string>

#include "ir/expr.hpp"

namespace pp::compiler {

using Formula = std::string;

Formula make_formula(const Expr& expr, const std::map<Variable, std::string>& names);

using NamedValues = std::map<std::string, Scalar, std::less<>>;

Scalar evaluate_formula(std::string_view formula, const NamedValues& values);

}  // namespace pp::compiler
