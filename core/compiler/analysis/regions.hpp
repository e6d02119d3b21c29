#pragma once

#include "ir/stmt.hpp"

namespace pp::compiler {

// Whether directives promise that it is a loop whose iterations may each have a thread.
inline bool is_independent(const Stmt& stmt) {
  return stmt.marking == Marking::Parallel && !stmt.promise;
}

// Refuses private and reduced scalars on which the directives and serial C would visibly disagree.
// It must see their reads before any are replaced by values.
void check_private_scalars(const Function& function);

// A region runs as a team of one, so it is only its body. This hands each region's clauses to its
// loops, turns accumulators that are merged after a loop into reductions, and removes Region and
// Critical.
void dissolve_regions(Function& function);

}  // namespace pp::compiler
