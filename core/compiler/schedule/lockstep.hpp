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

// Whether only counted loops, and no tests, lie around the scope.
bool is_unconditional(const Nest& nest, int scope);

// Whether it is, or holds, a loop that a CPU runs once for a whole strip of iterations.
bool spans_strip(const Nest& nest, const Stmt& stmt, const VariableSet& varying);

// Whether it is a loop of arithmetic alone, which differs between iterations only in when it ends.
bool can_mask(const Nest& nest, const Stmt& stmt, const VariableSet& varying);

// Makes such loops run on after an iteration has left them, to no effect. Each then has no exit,
// and its `old` is a variable that is not 0 while the iteration is inside.
Block mask_exits(const Nest& nest, Block body, const VariableSet& varying);

}  // namespace pp::compiler
