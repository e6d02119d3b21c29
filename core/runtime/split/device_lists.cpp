// The part of Context that knows "all", lists of devices, and logical devices.
#include "context.hpp"
#include "support/process.hpp"

namespace pp::runtime {

bool is_list(std::string_view name) {
  return name.find(',') != std::string_view::npos;
}

void Context::add_logical_devices() {
  std::vector<const Device*> seen;
  for (const std::string& name : split_list(pinned_name_, ',')) {
    const Device* named = look_up(name);
    if (named == nullptr || std::ranges::count(seen, named) == 0) {
      seen.push_back(named);
      continue;
    }
    // A card that several share cannot give each of them all its memory.
    const auto is_alike = [&](const std::string& other) { return look_up(other) == named; };
    const uint64_t share = named->record().memory_bytes /
                           std::ranges::count_if(split_list(pinned_name_, ','), is_alike);
    Hardware& hardware = hardware_.emplace_back();
    hardware.rank = named->hardware().rank;
    hardware.memory_limit =
        std::min(named->hardware().memory_limit, share != 0 ? share : UINT64_MAX);
    size_t index = named->route().plugin->record.devices.size();
    for (const std::unique_ptr<Device>& device : devices_) {
      index += device->original() != nullptr && device->plugin_name() == named->plugin_name();
    }
    devices_.push_back(std::make_unique<Device>(*this, named->route(), index, devices_.size(),
                                                hardware, statistics_, named));
    hardware.routes.push_back(devices_.back().get());
  }
}

std::vector<Device*> Context::find_devices(const char* name) {
  name = name != nullptr ? name : pinned_name_.c_str();
  std::vector<Device*> found;
  if (std::string_view(name) == kAllDevices) {
    for (const std::unique_ptr<Device>& device : devices()) {
      if (device->original() == nullptr && device->hardware().routes[0] == device.get()) {
        found.push_back(device.get());
      }
    }
    return found;
  }
  for (const std::string& entry : split_list(name, ',')) {
    Device* const named = find_device(entry);
    require(named != nullptr || !is_list(name), "'", entry, "' cannot stand in a list of devices");
    if (named == nullptr) {
      break;
    }
    const auto unused = std::ranges::find_if(devices_, [&](const std::unique_ptr<Device>& each) {
      return (each.get() == named || each->original() == named) &&
             std::ranges::count(found, each.get()) == 0;
    });
    require(unused != devices_.end(), "the list '", name, "' repeats ", named->id(),
            "; for logical devices, give the list as the context's device or in PP_DEVICE too");
    found.push_back(unused->get());
  }
  return found;
}

}  // namespace pp::runtime
