#include "discovery/ranking.hpp"

#include <algorithm>

namespace pp::runtime {
namespace {

bool same_hardware(const Route& first, const Route& second) {
  const DeviceRecord& a = first.record();
  const DeviceRecord& b = second.record();
  if (a.kind == PP_DEVICE_CPU || b.kind == PP_DEVICE_CPU) {
    return a.kind == b.kind;
  }
  // Partitions of one card share its address, and one driver lists each partition once.
  return same_card(a, b) && (first.plugin != second.plugin || !(a.uuid.empty() || b.uuid.empty()));
}

void add_route(std::vector<std::vector<Route>>& hardware, const Route& route) {
  for (std::vector<Route>& routes : hardware) {
    if (std::ranges::any_of(routes, [&](const Route& r) { return same_hardware(r, route); })) {
      routes.push_back(route);
      return;
    }
  }
  hardware.push_back({route});
}

}  // namespace

bool same_card(const DeviceRecord& a, const DeviceRecord& b) {
  if (!a.uuid.empty() && !b.uuid.empty()) {
    return a.uuid == b.uuid;
  }
  return !a.pci_address.empty() && a.pci_address == b.pci_address;
}

std::vector<std::vector<Route>> rank_hardware(const std::vector<Plugin>& plugins) {
  std::vector<std::vector<Route>> hardware;
  for (const Plugin& plugin : plugins) {
    for (uint32_t index = 0; index < plugin.record.devices.size(); ++index) {
      if (plugin.record.devices[index].hidden_by.empty()) {
        add_route(hardware, {&plugin, index});
      }
    }
  }
  for (std::vector<Route>& routes : hardware) {
    std::ranges::stable_sort(routes, std::less{}, [](const Route& route) {
      return route.record().capability(PP_CAP_STARTUP_NS) +
             route.record().capability(PP_CAP_COMPILE_NS);
    });
  }
  std::ranges::stable_sort(hardware, std::greater{}, [](const std::vector<Route>& routes) {
    return routes.front().record().capability(PP_CAP_BYTES_PER_SECOND);
  });
  return hardware;
}

void share_bandwidth(std::vector<Plugin>& plugins) {
  for (const std::vector<Route>& routes : rank_hardware(plugins)) {
    const DeviceRecord& best = routes.front().record();
    if (best.kind == PP_DEVICE_CPU) {
      continue;
    }
    const int64_t rate = best.capability(PP_CAP_BYTES_PER_SECOND);
    for (const Route& route : routes) {
      DeviceRecord& record = route.record_in(plugins);
      if (record.capability(PP_CAP_BYTES_PER_SECOND) < rate) {
        record.capabilities[PP_CAP_BYTES_PER_SECOND] = rate;
      }
    }
  }
}

}  // namespace pp::runtime
