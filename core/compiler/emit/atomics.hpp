#pragma once

#include "emit/expressions.hpp"
#include "ir/stmt.hpp"

namespace pp::compiler {

// The lines of an Atomic: the device's own addition where it has one, or compare-and-swap.
std::vector<std::string> atomic_lines(ExpressionPrinter& printer, const Stmt& atomic,
                                      bool is_shared);

}  // namespace pp::compiler
