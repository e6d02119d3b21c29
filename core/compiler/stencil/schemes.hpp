// The body of a pass's kernel, for each Scheme.
#pragma once

#include "stencil/frame.hpp"

namespace pp::compiler::stencil {

Block map_cells(Frame& frame);
Block map_planes(Frame& frame);
Block map_caches(Frame& frame);

}  // namespace pp::compiler::stencil
