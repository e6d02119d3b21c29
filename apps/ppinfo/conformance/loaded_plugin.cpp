#include "ppinfo/conformance/loaded_plugin.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <cstring>
#include <utility>

namespace pp::conformance {
namespace {

thread_local std::string last_message;

std::string or_empty(const char* text) {
  return text != nullptr ? text : "";
}

constexpr pp_services kServices = {
    .struct_size = sizeof(pp_services),
    .abi_major = PP_ABI_MAJOR,
    .abi_minor = PP_ABI_MINOR,
    .fail =
        [](pp_status status, const char* message) {
          last_message = or_empty(message);
          return status;
        },
    .log = [](int32_t, const char*) {},
    .advise = [](const char*) {},
};

// The plugin may have been built with other headers.
template <typename T>
T in_our_size(const T* theirs) {
  T ours{};
  std::memcpy(&ours, theirs, std::min(theirs->struct_size, sizeof ours));
  return ours;
}

void append(void* text, const void* data, size_t size) {
  static_cast<std::string*>(text)->append(static_cast<const char*>(data), size);
}

void add_device(void* list, const pp_device_description* given) {
  const pp_device_description device = in_our_size(given);
  LoadedPlugin::Description description{.name = or_empty(device.name),
                                        .dialect = or_empty(device.dialect),
                                        .target = or_empty(device.target),
                                        .uuid = or_empty(device.uuid),
                                        .pci_address = or_empty(device.pci_address),
                                        .kind = device.kind,
                                        .memory_bytes = device.memory_bytes};
  for (size_t i = 0; i < device.capability_count; ++i) {
    description.capabilities[or_empty(device.capabilities[i].name)] = device.capabilities[i].value;
  }
  for (size_t i = 0; i < device.binary_target_count; ++i) {
    description.binary_targets.push_back(or_empty(device.binary_targets[i]));
  }
  static_cast<std::vector<LoadedPlugin::Description>*>(list)->push_back(description);
}

}  // namespace

LoadedPlugin::LoadedPlugin(const std::string& file) {
  void* library = dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL);
  void* entry = library != nullptr ? dlsym(library, "pp_plugin_entry") : nullptr;
  if (entry == nullptr) {
    throw std::runtime_error(or_empty(dlerror()));
  }
  table_ = in_our_size(reinterpret_cast<decltype(&pp_plugin_entry)>(entry)(&kServices));
}

std::vector<LoadedPlugin::Description> LoadedPlugin::enumerate() const {
  std::vector<Description> devices;
  check(table_.enumerate(add_device, &devices));
  return devices;
}

std::vector<LoadedPlugin::Description> LoadedPlugin::describe_target(
    const std::string& target) const {
  std::vector<Description> devices;
  check(table_.describe_target(target.c_str(), add_device, &devices));
  return devices;
}

std::string LoadedPlugin::identity(const std::string& target) const {
  std::string text;
  check(table_.compiler_identity(target.c_str(), append, &text));
  return text;
}

std::string LoadedPlugin::compile(const std::string& target, const std::string& source,
                                  uint32_t flags, const std::vector<const char*>& options) const {
  const pp_compile_request request = {sizeof request, target.c_str(), source.c_str(), source.size(),
                                      flags,          options.data(), options.size()};
  std::string binary;
  check(table_.compile(&request, append, &binary));
  return binary;
}

void check(pp_status status) {
  const std::string message = std::exchange(last_message, "");
  if (status != PP_OK) {
    throw PluginError(status, message.empty() ? std::string(kNoMessage) : message);
  }
}

}  // namespace pp::conformance
