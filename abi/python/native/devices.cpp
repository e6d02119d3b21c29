#include "devices.hpp"

#include <map>
#include <span>

#include "errors.hpp"

namespace pp::python {
namespace {

pp_device_info info_of(pp_device* device) {
  return query<pp_device_info>(pp_device_get_info, device);
}

// The first use probes the plugins, which can take seconds.
template <typename Count>
size_t count_without_gil(Count count_in) {
  pp_context* const shared = context();
  size_t count = 0;
  without_gil([&] { check(count_in(shared, &count)); });
  return count;
}

pp_device* device_by_rank(size_t rank) {
  pp_device* device = nullptr;
  check(pp_context_get_device(context(), rank, &device));
  return device;
}

}  // namespace

std::string device_name(nb::handle device) {
  std::string name = to_utf8(device);
  if (name.find('\0') != std::string::npos) {
    raise(PyExc_ValueError, "a device's name holds a null character");
  }
  return name;
}

pp_device* find_device(const std::string& name) {
  pp_context* const shared = context();
  pp_device* device = nullptr;
  without_gil([&] { check(pp_context_find_device(shared, name.c_str(), &device)); });
  if (device == nullptr || name.find(',') != std::string::npos) {
    raise(PyExc_ValueError, "'" + name + "' is not one device");
  }
  return device;
}

pp_device* host_device() {
  return find_device("tbb");
}

bool is_host(dlpack::Place place) {
  return place.device_type == dlpack::kCpu || place.device_type == dlpack::kCudaPinned ||
         place.device_type == dlpack::kRocmPinned;
}

pp_device* device_at(dlpack::Place place) {
  const bool is_cuda =
      place.device_type == dlpack::kCuda || place.device_type == dlpack::kCudaManaged;
  if (!is_cuda && place.device_type != dlpack::kRocm) {
    return nullptr;
  }
  static std::map<std::pair<bool, int32_t>, pp_device*> known;
  pp_device*& device = known[{is_cuda, place.device_id}];
  if (device == nullptr) {
    device = find_device((is_cuda ? "cuda:" : "hip:") + std::to_string(place.device_id));
  }
  return device;
}

dlpack::Place place_of(pp_device* device) {
  const pp_device_info info = device != nullptr ? info_of(device) : pp_device_info{.plugin = ""};
  const std::string_view plugin = info.plugin;
  if (plugin != "cuda" && plugin != "hip") {
    return {dlpack::kCpu, 0};
  }
  // A logical device has an index of its own, and ranks after the one with the driver's.
  for (size_t rank = 0;; ++rank) {
    const pp_device_info first = info_of(device_by_rank(rank));
    if (first.plugin == plugin && first.hardware == info.hardware) {
      return {plugin == "cuda" ? dlpack::kCuda : dlpack::kRocm,
              std::stoi(first.id + plugin.size() + 1)};
    }
  }
}

const char* id_of(pp_device* device) {
  return info_of(device).id;
}

nb::list list_devices() {
  nb::list devices;
  const size_t count = count_without_gil(pp_context_count_devices);
  for (size_t rank = 0; rank < count; ++rank) {
    const pp_device_info info = info_of(device_by_rank(rank));
    nb::dict capabilities;
    for (const pp_capability& capability : std::span(info.capabilities, info.capability_count)) {
      capabilities[capability.name] = capability.value;
    }
    nb::dict device;
    device["id"] = to_text(info.id);
    device["name"] = to_text(info.name);
    device["kind"] = info.kind == PP_DEVICE_CPU   ? "cpu"
                     : info.kind == PP_DEVICE_GPU ? "gpu"
                                                  : "other";
    device["plugin"] = to_text(info.plugin);
    device["target"] = to_text(info.target);
    device["driver"] = to_text(info.driver);
    device["memory_bytes"] = info.memory_bytes;
    device["no_compiler"] = to_text(info.no_compiler);
    device["capabilities"] = capabilities;
    devices.append(device);
  }
  return devices;
}

nb::list list_plugins() {
  nb::list plugins;
  const size_t count = count_without_gil(pp_context_count_plugins);
  for (size_t index = 0; index < count; ++index) {
    const auto info = query<pp_plugin_info>(pp_context_get_plugin, context(), index);
    nb::dict plugin;
    plugin["name"] = to_text(info.name);
    plugin["path"] = to_text(info.path);
    plugin["usable"] = info.usable != 0;
    plugin["reason"] = to_text(info.reason);
    plugin["remedy"] = to_text(info.remedy);
    plugins.append(plugin);
  }
  return plugins;
}

}  // namespace pp::python
