// The IR as text, for people and tests.
#pragma once

#include <string>
#include <string_view>

#include "ir/stmt.hpp"

namespace pp::compiler {

std::string to_text(const Expr& expr);
std::string to_text(const Block& block, int indent = 0);
std::string to_text(const Function& function);

// The shortest decimal that reads back as the same value; floating ones look floating.
std::string number_text(Scalar value, Type type);

// C's spelling of an operator; empty for other operations.
std::string_view symbol_of(Op op);

}  // namespace pp::compiler
