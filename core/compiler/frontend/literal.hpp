#pragma once

#include <optional>
#include <string_view>

#include "ir/expr.hpp"

namespace pp::compiler::frontend {

// Constants of the type that C gives the literal.
Expr number_literal(std::string_view text, const Position& position);
Expr character_literal(std::string_view text, const Position& position);

// The bytes that a string stands for, without the final zero. Nothing if they are not plain bytes.
std::optional<std::string> string_literal(std::string_view text);

// A number in an #if, which is an I64 unless its suffix or its size makes it a U64.
Expr condition_literal(std::string_view text, const Position& position);

}  // namespace pp::compiler::frontend
