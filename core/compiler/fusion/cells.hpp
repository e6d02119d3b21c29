// Which scalars may stay on a device. These are only opportunities: whatever the host reads, it
// fetches first, so a poor choice here costs time and never a result.
#pragma once

#include "analysis/outline.hpp"

namespace pp::compiler {

// Finds the loops whose results the host does not soon need, gives those results and what is
// computed from them cells, and outlines that computation so that a device can do it.
void plan_cells(Program& program);

}  // namespace pp::compiler
