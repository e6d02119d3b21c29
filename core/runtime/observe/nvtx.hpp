// Ranges for profilers that speak NVTX, such as Nsight Systems.
#pragma once

#include "observe/subscribers.hpp"

namespace pp::runtime {

// Does nothing unless such a profiler started the process, and the build found NVTX's headers.
void subscribe_nvtx(Subscribers& subscribers);

}  // namespace pp::runtime
