// What the user has hidden: by PP_DEVICE_MASK, or by a driver's variable such as
// CUDA_VISIBLE_DEVICES.
#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "discovery/record.hpp"

namespace pp::runtime {

class Mask {
 public:
  // Fails if the comma-separated list is malformed.
  explicit Mask(std::string_view list);

  bool hides_plugin(const std::string& name) const { return entries_.contains(name); }

  // Sets `hidden_by` on every route to hidden hardware, and rejects plugins that have no other.
  void hide_devices(std::vector<Plugin>& plugins) const;

 private:
  std::set<std::string> entries_;
};

// What stands for the answer of a masked plugin.
PluginRecord masked_record(const std::string& name);

}  // namespace pp::runtime
