// In `if (!found && a[i] == key) found = 1`, an iteration reads the flag only to save work.
#pragma once

#include "ir/stmt.hpp"

namespace pp::compiler {

// Where a parallel loop sets a scalar to one constant, and nothing else depends on it, lets every
// iteration start from the value before the loop. Up to the first assignment that changes nothing,
// and after it the result is settled.
void detach_early_outs(Function& function);

}  // namespace pp::compiler
