// The body of a pass's kernel, for each Scheme.
#pragma once

#include "stencil/frame.hpp"

namespace pp::compiler::stencil {

Block map_cells(Frame& frame);
Block map_planes(Frame& frame);
Block map_caches(Frame& frame);

// That one thread needs under Caches.
int64_t count_ring_bytes(const Prepared& prepared, const Tiling& tiling);

}  // namespace pp::compiler::stencil
