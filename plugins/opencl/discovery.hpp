#pragma once

#include <perfport/sdk/backend.hpp>

#include "driver.hpp"

namespace pp::opencl {

std::vector<sdk::Description> describe_devices();

// Names the platform, the device and the driver, all of which shape a program binary.
std::string target_of(cl_device_id device);

pp_device_kind kind_of(cl_device_id device);

// Whether kernels use a buffer's host pointer itself, at any alignment and with no mapping.
bool works_in_place(cl_device_id device);

}  // namespace pp::opencl
