// Transformations that decide which of a pass's values are nodes of their own.
#pragma once

#include "stencil/pass.hpp"

namespace pp::compiler::stencil {

// Puts a node's expression in place of its taps where that costs less than passing it on.
void fuse_stages(Pass& pass);

// Makes the part of a sum that lies in the earlier planes a node. Marching then adds each plane to
// running sums as it arrives, and needs its neighbouring cells only once. Terms change their order
// only if `may_reorder`.
void accumulate_planes(Pass& pass, bool may_reorder);

}  // namespace pp::compiler::stencil
