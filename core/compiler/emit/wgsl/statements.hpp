#pragma once

#include "emit/wgsl/expressions.hpp"

namespace pp::compiler::wgsl {

std::string print_statements(Printer& printer, Memory& memory, const Block& body);

}  // namespace pp::compiler::wgsl
