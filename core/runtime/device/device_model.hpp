#pragma once

#include <cstdint>
#include <limits>

namespace pp::runtime {

// What placement knows of a device. The defaults stand in for figures that a plugin does not give.
struct DeviceModel {
  uint32_t hardware = 0;
  bool in_place = false;  // works on host memory, so nothing is copied to it
  uint64_t memory_limit = std::numeric_limits<uint64_t>::max();
  uint64_t max_allocation = std::numeric_limits<uint64_t>::max();
  double lanes = 1;  // the independent pieces of work that it needs to reach the rates below
  double bytes_per_second = 1e10;
  double fp32_per_second = 1e10;
  double fp64_per_second = 1e10;
  double link_bytes_per_second = 5e9;
  double launch_seconds = 0;
  double startup_seconds = 0;
  double compile_seconds = 0;
};

}  // namespace pp::runtime
