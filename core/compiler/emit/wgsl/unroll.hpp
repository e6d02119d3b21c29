#pragma once

#include "ir/stmt.hpp"

namespace pp::compiler::wgsl {

// wgpu adds a second way out to every loop, lest one never end, and drivers then unroll none. This
// does what a C compiler would: short loops go whole, and small innermost ones in fours.
Block unroll_loops(Block body);

}  // namespace pp::compiler::wgsl
