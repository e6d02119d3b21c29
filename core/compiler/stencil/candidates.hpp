// The tilings that are worth trying for a job.
#pragma once

#include "stencil/job.hpp"

namespace pp::compiler::stencil {

// The most steps in a pass that are worth trying.
inline constexpr std::array kDepths = {1, 2, 3, 4, 5, 6, 8, 10, 12, 16};

// Likeliest first. The ranges come from the device, and the model prunes them.
std::vector<Tiling> list_tilings(const Job& job, const Target& target);

// The same for a slab, whose job is a single pass.
struct SlabTilings {
  std::vector<Tiling> tilings;
  double seconds = 0;  // expected of the first
};
SlabTilings list_slab_tilings(const Job& job, const Target& target);

// Whether a grid repays code that is slow to compile, or that serves no other size.
bool is_large(const Grid& grid);

}  // namespace pp::compiler::stencil
