// The CPUs that code can be compiled for: this very one, and the levels of its architecture.
#pragma once

#include <perfport/sdk/host.hpp>

namespace pp::tbb {

// Names that -march accepts, best first.
std::vector<std::string> known_levels();
std::vector<std::string> levels_of(const sdk::HostCpu& cpu);

// The target that stands for exactly this CPU: its level and a digest of all its features.
std::string native_target(const sdk::HostCpu& cpu);

}  // namespace pp::tbb
