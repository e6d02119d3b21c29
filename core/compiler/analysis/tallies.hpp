#pragma once

#include "analysis/form.hpp"

namespace pp::compiler {

// Turns the updates of each array section in the loop's reduction clauses into atomics, and gives
// the arrays that a schedule may accumulate in private copies.
std::vector<Tally> find_tallies(Stmt& loop);

// The amount, if an Atomic's new value is the old one plus something.
Expr added_amount(const Stmt& atomic);

// An inner loop's directive promises independence only of a private copy of its array sections.
// It gets none, so such a loop is parallel only where that is proved.
void distrust_inner_sections(Stmt& loop);

}  // namespace pp::compiler
