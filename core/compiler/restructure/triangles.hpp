#pragma once

#include "restructure/interchange.hpp"

namespace pp::compiler {

// Lets loops whose counts are affine in the counters around them join the band, as their bounding
// rectangle with a guard. Only the iterations' numbers change, so this needs no proof. Gives
// whether there were any.
bool square_triangles(const Nest& nest, Stmt& outer, Moves& moves);

}  // namespace pp::compiler
