#pragma once

#include "analysis/outline.hpp"

namespace pp::compiler {

// Gives each view in the loop's source a pointer of its own, and fills `parts`. A member that the
// loop stores into gets one to itself, so that the others are seen to be constant. `before` is the
// host code that leads into the loop.
void separate_views(Loop& loop, const Block& before);

}  // namespace pp::compiler
