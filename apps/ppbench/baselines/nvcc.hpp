// The GPU baselines of the kernels suite: CUDA programs, which nvcc builds when ppbench runs.
#pragma once

#include <string>

#include "harness/system.hpp"

namespace pp::bench {

// Builds baselines/ports/NAME.cu for a card.
Library build_port(const std::string& name, int ordinal, bool needs_cublas);

}  // namespace pp::bench
