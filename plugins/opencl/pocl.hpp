// When PoCL's CPU device must not be offered.
#pragma once

#include <optional>
#include <string>

#include "driver.hpp"

namespace pp::opencl {

struct Obstacle {
  std::string reason;
  std::string remedy;
};

// Nothing for any other device.
std::optional<Obstacle> find_pocl_obstacle(cl_device_id device);

}  // namespace pp::opencl
