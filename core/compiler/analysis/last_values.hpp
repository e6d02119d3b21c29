#pragma once

#include "ir/walk.hpp"

namespace pp::compiler {

// What a marked loop leaves in one of `variables`, such as an inner loop's counter, often follows
// from the loops' counts alone. The host then computes it afterwards, in place of a reduction.
void compute_last_values(Block& block, const VariableSet& variables);

// The loops, from `loop` inwards, that each hold every assignment to the
// variable, for as long as their counts are the same throughout `loop` and no break ends them.
std::vector<const Stmt*> find_regular_loops(const Stmt& loop, const Variable& variable);

}  // namespace pp::compiler
