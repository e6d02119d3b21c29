#pragma once

#include "ir/walk.hpp"

namespace pp::compiler {

// Computes from a loop's counter each integer that it steps by a fixed amount, as in `*to++ = x` or
// `k += 3`, so that indices are affine and iterations independent. Leaves the `kept` variables
// alone, and gives whether it changed anything.
bool replace_inductions(Block& block, const VariableSet& kept);

// Counts the trips of `for (k = start[i]; k < start[i + 1]; k++)`, which the frontend cannot do if
// the loop stores anything. Here it is known which arrays stay as they are.
bool count_trips(Block& block, const VariableSet& constant_arrays, const VariableSet& kept);

}  // namespace pp::compiler
