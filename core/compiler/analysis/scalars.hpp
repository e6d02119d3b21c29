#pragma once

#include "ir/stmt.hpp"

namespace pp::compiler {

// Turns each local array or struct whose indices are all constant into plain variables, and each
// element of a constant table into its value. Unrolls short loops where that makes it possible.
void replace_with_scalars(Function& function);

}  // namespace pp::compiler
