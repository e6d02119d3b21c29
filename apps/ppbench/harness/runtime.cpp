#include "harness/runtime.hpp"

#include <algorithm>
#include <stdexcept>
#include <string_view>

namespace pp::bench {
namespace {

pp_device_info info_of(const pp_device* device) {
  return apps::query<pp_device_info>(pp_device_get_info, device);
}

std::vector<pp_device*> all_devices(pp_context* context) {
  std::size_t count = 0;
  check(pp_context_count_devices(context, &count));
  std::vector<pp_device*> devices(count);
  for (std::size_t i = 0; i < count; ++i) {
    check(pp_context_get_device(context, i, &devices[i]));
  }
  return devices;
}

std::optional<int> cuda_ordinal_of(pp_context* context, std::uint32_t hardware) {
  constexpr std::string_view kPrefix = "cuda:";
  for (const pp_device* route : all_devices(context)) {
    const pp_device_info info = info_of(route);
    if (info.hardware == hardware && std::string_view(info.id).starts_with(kPrefix)) {
      return std::stoi(info.id + kPrefix.size());
    }
  }
  return std::nullopt;
}

Device describe(pp_context* context, pp_device* handle) {
  const pp_device_info info = info_of(handle);
  return {context,
          handle,
          info.id,
          info.name,
          info.dialect,
          cuda_ordinal_of(context, info.hardware),
          info.kind == PP_DEVICE_CPU};
}

[[noreturn]] void throw_no_baseline(const std::string& device) {
  throw std::runtime_error("device " + device +
                           " has no baseline; those that do are the CPU, and cards that the cuda "
                           "plugin reaches");
}

std::vector<Device> devices_called(pp_context* context, const char* name) {
  if (name != nullptr && std::string_view(name) == "reference") {
    throw_no_baseline(name);
  }
  pp_device* named = nullptr;
  check(pp_context_find_device(context, name, &named));
  if (named != nullptr) {
    const Device device = describe(context, named);
    if (!device.cuda_ordinal && !device.is_cpu) {
      throw_no_baseline(device.id);
    }
    return {device};
  }
  std::vector<Device> devices;
  for (const Device& device : every_device(context)) {
    if (device.cuda_ordinal || device.dialect == PP_DIALECT_C) {
      devices.push_back(device);
    }
  }
  if (devices.empty()) {
    throw std::runtime_error("neither the tbb nor the cuda plugin is usable; ppinfo says why");
  }
  return devices;
}

}  // namespace

std::vector<Device> every_device(pp_context* context) {
  std::vector<Device> devices;
  for (pp_device* handle : all_devices(context)) {
    if (pp_device_capability(handle, PP_CAP_LOOSE_FP) == 0) {
      devices.push_back(describe(context, handle));
    }
  }
  return devices;
}

std::vector<Device> select_devices(pp_context* context, const std::vector<std::string>& names) {
  if (names.empty()) {
    return devices_called(context, nullptr);
  }
  std::vector<Device> devices;
  for (const std::string& name : names) {
    for (const Device& device : devices_called(context, name.c_str())) {
      if (std::ranges::find(devices, device.handle, &Device::handle) == devices.end()) {
        devices.push_back(device);
      }
    }
  }
  return devices;
}

}  // namespace pp::bench
