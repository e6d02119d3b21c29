#pragma once

#include "ir/walk.hpp"

namespace pp::compiler {

// Computes from a loop's counter each integer that it steps by a fixed amount, as in `*to++ = x` or
// `k += 3`, so that indices are affine and iterations independent. Leaves the `kept` variables
// alone, and gives whether it changed anything.
bool replace_inductions(Block& block, const VariableSet& kept);

}  // namespace pp::compiler
