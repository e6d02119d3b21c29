#pragma once

#include "emit/expressions.hpp"
#include "schedule/schedule.hpp"

namespace pp::compiler {

// The statements of a function's body. Each variable is declared in the smallest block that holds
// all its uses, where a vectoriser can see that it carries nothing between iterations.
std::string print_statements(ExpressionPrinter& printer, const Block& body,
                             const std::vector<LocalArray>& locals);

}  // namespace pp::compiler
