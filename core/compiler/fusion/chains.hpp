#pragma once

#include "analysis/outline.hpp"

namespace pp::compiler {

// Links the neighbouring loops that may fuse, given the right arguments, and moves the scalar
// statements between them out of the way, so that their launches are adjacent.
void link_neighbours(Program& program);

}  // namespace pp::compiler
