// The GPU baselines of the kernels suite: CUDA programs, which nvcc builds when ppbench runs.
#pragma once

#include <string>
#include <vector>

#include "harness/system.hpp"

namespace pp::bench {

// Builds the first of these embedded sources, which may include the others, for a card. It is
// linked with these libraries of the toolkit.
Library build_with_nvcc(const std::vector<std::string>& paths, int ordinal,
                        const std::vector<std::string>& toolkit_libraries);

// Builds baselines/ports/NAME.cu for a card.
Library build_port(const std::string& name, int ordinal, bool needs_cublas);

}  // namespace pp::bench
