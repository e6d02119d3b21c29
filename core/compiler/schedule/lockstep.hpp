// Running several independent iterations together, a statement at a time, even through inner loops.
#pragma once

#include "analysis/nest.hpp"

namespace pp::compiler {

// Iterations that a CPU advances together through inner loops: a few pages of each array.
constexpr int64_t kLockstepStrip = 1024;

// What may differ between iterations of `counter`: it, and all that `body` assigns but counters.
VariableSet varying_variables(const Block& body, const Variable& counter);

// Whether the statement is a loop or a test that takes the same course in every iteration.
bool runs_in_lockstep(const Nest& nest, const Stmt& stmt, const VariableSet& varying);

}  // namespace pp::compiler
