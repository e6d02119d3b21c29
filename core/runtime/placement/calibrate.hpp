// Measures a device's fixed costs, its memory and its link, with fills and copies alone, so that
// any plugin can be measured.
#pragma once

#include "placement/profile.hpp"

namespace pp::runtime {

class Device;

// For a started, idle device. It stays within the memory limit, and leaves out what does not fit.
// The link's times reach placement as those of any transfer do.
Calibration calibrate(Device& device);

}  // namespace pp::runtime
