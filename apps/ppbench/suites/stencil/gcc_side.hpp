#pragma once

#include <memory>

#include "suites/stencil/builds.hpp"
#include "suites/stencil/side.hpp"

namespace pp::bench::stencil {

// The C file under gcc with OpenMP, on the very memory that we use. A few steps decide whether its
// sums are reordered, and whether its threads are bound to cores.
std::unique_ptr<Side> gcc_side(const Case& job, const Inputs& inputs, BufferPool& pool,
                               Builds& builds);

}  // namespace pp::bench::stencil
