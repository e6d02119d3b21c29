#pragma once

#include "emit/expressions.hpp"

namespace pp::compiler {

// The types and helpers that the code needs. It includes no header, which would slow compiling.
std::string prelude(const Dialect& dialect, const Needs& needs);

}  // namespace pp::compiler
