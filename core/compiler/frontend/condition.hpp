// The expression of an #if or #elif.
#pragma once

#include <vector>

#include "frontend/token.hpp"

namespace pp::compiler::frontend {

// Whether the condition holds, once its macros are expanded and `defined` is answered. As in gcc,
// every value is an intmax_t or a uintmax_t, and overflow wraps. Errors point at `directive`.
bool evaluate_condition(const std::vector<Token>& tokens, const Position& directive);

}  // namespace pp::compiler::frontend
