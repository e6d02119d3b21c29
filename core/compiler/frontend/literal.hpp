#pragma once

#include <string_view>

#include "ir/expr.hpp"

namespace pp::compiler::frontend {

// Constants of the type that C gives the literal.
Expr number_literal(std::string_view text, const Position& position);
Expr character_literal(std::string_view text, const Position& position);

}  // namespace pp::compiler::frontend
