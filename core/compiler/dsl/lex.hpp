#pragma once

#include "frontend/token.hpp"

namespace pp::compiler::dsl {

// Words, numbers and punctuators, and an End. Line breaks show only in their positions.
std::vector<frontend::Token> lex(const std::string& path, std::string_view bytes);

}  // namespace pp::compiler::dsl
