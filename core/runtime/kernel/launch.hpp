#pragma once

#include "kernel/kernel.hpp"

namespace pp::runtime {

// Chooses a device, brings the data there and enqueues the kernel. Returns the device.
Device& launch_kernel(Kernel& kernel, const pp_launch_desc& desc);

}  // namespace pp::runtime
