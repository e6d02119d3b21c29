#pragma once

#include <vector>

#include "discovery/record.hpp"

namespace pp::runtime {

// One plugin's way to a piece of hardware.
struct Route {
  const Plugin* plugin;
  uint32_t index;  // among the plugin's devices

  const DeviceRecord& record() const { return plugin->record.devices[index]; }
  DeviceRecord& record_in(std::vector<Plugin>& plugins) const {
    return plugins[plugin - plugins.data()].record.devices[index];
  }
  std::string id() const { return plugin->record.name + ':' + std::to_string(index); }
};

// By UUID, or if either has none, by PCI address.
bool same_card(const DeviceRecord& a, const DeviceRecord& b);

// The routes to each piece of hardware. Hardware is ranked by its memory's speed, and routes by how
// soon they can run a first kernel, which puts a vendor's own driver ahead of a portable layer.
// Hidden hardware is left out.
std::vector<std::vector<Route>> rank_hardware(const std::vector<Plugin>& plugins);

// A card's memory is as fast by one route as by another, but some drivers leave a plugin to guess.
// Raises each route's figure to that of the first. On a CPU, routes do differ.
void share_bandwidth(std::vector<Plugin>& plugins);

}  // namespace pp::runtime
