// The fields of one call of a stencil file.
#pragma once

#include "exec/executable.hpp"

namespace pp::compiler {

// Gives the grid's extents. Throws unless the fields have one shape, are separate where they are
// updated, and fit in memory. The arguments' kinds and types must have been checked.
std::span<const int64_t> check_grid(const Executable& executable, const pp_call_desc& call,
                                    int ranks);

}  // namespace pp::compiler
