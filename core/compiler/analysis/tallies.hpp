#pragma once

#include "analysis/form.hpp"

namespace pp::compiler {

// Turns the updates of each array section in the loop's reduction clauses into atomics, and gives
// the arrays that a schedule may accumulate in private copies.
std::vector<Tally> find_tallies(Stmt& loop);

}  // namespace pp::compiler
