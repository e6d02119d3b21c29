#pragma once

#include <span>

#include "frontend/ast.hpp"

namespace pp::compiler::frontend {

// Whether the statements start with output that only leads up to `exit` or `abort`. A parallel loop
// cannot print, but it can end the call with an error that names the line, which says as much.
bool are_last_words(std::span<const Statement* const> statements);

}  // namespace pp::compiler::frontend
