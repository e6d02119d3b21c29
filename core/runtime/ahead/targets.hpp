// What code is compiled for ahead of time: a plugin and one of its targets, with no device.
#pragma once

#include <perfport/core.h>

#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "discovery/mask.hpp"

namespace pp::runtime {

struct Target {
  std::string id;  // "cuda:sm_90"
  pp_plugin plugin{};
  DeviceRecord typical;
  std::vector<pp_capability> capabilities;

  pp_device_info info() const;
};

class Targets {
 public:
  Targets(const std::vector<std::string>& plugin_folders, const Mask& mask)
      : folders_(plugin_folders), mask_(mask) {}

  // Loads the plugin with no probe, since describing and compiling start no driver.
  const Target& find(const std::string& id);

 private:
  std::string find_plugin(const std::string& name) const;

  const std::vector<std::string>& folders_;
  const Mask& mask_;
  std::mutex mutex_;
  std::map<std::string, Target> targets_;
};

}  // namespace pp::runtime
