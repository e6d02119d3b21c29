// In `ok = ok && check(i)`, the inlined call runs under an `if` that reads the accumulator, and
// hides the reduction.
#pragma once

#include "ir/walk.hpp"

namespace pp::compiler {

// Where such calls have no effects, gives each iteration a flag of its own to test, as if it had
// a thread to itself. It needs the statements as the frontend made them.
void expose_short_circuits(Function& function);
void expose_short_circuits(Stmt& loop, const VariableSet& live_after);  // by its own clauses

}  // namespace pp::compiler
