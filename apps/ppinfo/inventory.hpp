// The plugins that were tried, and the hardware that they reach.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "common/handles.hpp"

namespace pp::apps {

// The routes to one piece of hardware, best first.
using Routes = std::vector<pp_device_info>;

// Its strings live as long as it does.
struct Inventory {
  Inventory();

  // Those of a device or a plugin; all of them for "" or "auto". With none, it throws the reason.
  Routes select(const std::string& name) const;

  std::string plugin_file(const pp_device_info& route) const;

  Context context;
  std::vector<pp_plugin_info> plugins;
  std::vector<Routes> hardware;
};

// Never empty for a plugin that is not usable.
std::string remedy_for(const pp_plugin_info& plugin);

const char* kind_name(pp_device_kind kind);

inline std::span<const pp_capability> capabilities(const pp_device_info& route) {
  return {route.capabilities, route.capability_count};
}

inline std::vector<std::string> binary_targets(const pp_device_info& route) {
  return {route.binary_targets, route.binary_targets + route.binary_target_count};
}

}  // namespace pp::apps
