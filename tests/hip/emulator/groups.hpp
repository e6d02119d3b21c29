#pragma once

#include "hip/emulator/kernel.hpp"

namespace pp::emulator {

// Runs every group, with each lane a fiber. A wavefront runs all the way to a barrier before the
// next one starts, and shared memory starts as garbage, so a missing barrier gives wrong results.
// Throws if lanes disagree about a barrier or a shuffle. Calls must not overlap.
void run_groups(const Kernel& kernel, void** arguments, Extent grid, Extent group, int wavefront);

}  // namespace pp::emulator
