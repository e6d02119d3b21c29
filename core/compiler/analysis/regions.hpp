#pragma once

#include "ir/stmt.hpp"

namespace pp::compiler {

// A region runs as a team of one, so it is only its body. This refuses what the directives and
// serial C would visibly disagree on, hands each region's clauses to its loops, turns accumulators
// that are merged after a loop into reductions, and removes Region and Critical.
void dissolve_regions(Function& function);

}  // namespace pp::compiler
