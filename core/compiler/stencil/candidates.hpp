// The tilings that are worth trying for a job.
#pragma once

#include "stencil/job.hpp"

namespace pp::compiler::stencil {

// Likeliest first. The ranges come from the device, and the model prunes them.
std::vector<Tiling> list_tilings(const Job& job, const Target& target);

// Whether a grid repays code that is slow to compile, or that serves no other size.
bool is_large(const Grid& grid);

}  // namespace pp::compiler::stencil
