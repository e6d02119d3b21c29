// Fused time steps in a bundle. Each pass is stored as a nest, whose interface is all that it
// computes, with a variant for aligned rows and one for any.
#pragma once

#include "bundle/bundle.hpp"
#include "emit/unit.hpp"
#include "stencil/job.hpp"

namespace pp::compiler::stencil {

// Adds the passes of the time loops that typical arguments would give.
void foresee_stencils(const Program& program, const Target& target, Unit& unit,
                      std::vector<StoredNest>& nests);

// Both throw Obstacle.
Tiling choose_stored_tiling(const Job& job, const Binary& binary);
std::string find_stored_entry(const Binary& binary, const Prepared& prepared, const Tiling& tiling,
                              const Layout& layout);

}  // namespace pp::compiler::stencil
