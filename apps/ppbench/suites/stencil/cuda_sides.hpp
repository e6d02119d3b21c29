// The sides that use the raw CUDA driver. Each times its candidates briefly, and keeps the fastest.
#pragma once

#include <memory>

#include "suites/stencil/builds.hpp"
#include "suites/stencil/side.hpp"

namespace pp::bench::stencil {

inline bool has_tuned_cuda(const Case& job) {
  return job.kind == Kind::Fused || job.kind == Kind::OneStep;
}

// Asks for all that the case's sides will load.
void plan_cuda_builds(const Case& job, Builds& builds);

// A copy of 16 bytes a thread. A sample is what the case would take at that bandwidth, were each
// step to move its elements once.
std::unique_ptr<Side> roof_side(const Case& job, const Inputs& inputs, int ordinal, Builds& builds);

// The kernels of baselines/stencils.
std::unique_ptr<Side> tuned_cuda_side(const Case& job, const Inputs& inputs, int ordinal,
                                      Builds& builds);

}  // namespace pp::bench::stencil
