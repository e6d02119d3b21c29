#include "ahead/targets.hpp"

#include <filesystem>

#include "discovery/loader.hpp"
#include "support/error.hpp"

namespace pp::runtime {
namespace {

DeviceRecord describe(const pp_plugin& plugin, const std::string& architecture) {
  if (plugin.describe_target == nullptr) {
    fail(PP_ERROR_UNSUPPORTED, "the plugin compiles only for a device that is present; leave this ",
         "target out, and its devices will compile from source");
  }
  std::vector<DeviceRecord> described;
  if (const pp_status status =
          plugin.describe_target(architecture.c_str(), append_device, &described);
      status != PP_OK) {
    fail(status, last_error());
  }
  if (described.size() != 1) {
    fail(PP_ERROR_UNSUPPORTED, "the plugin did not describe it");
  }
  return described[0];
}

}  // namespace

pp_device_info Target::info() const {
  return {.id = id.c_str(),
          .name = typical.name.c_str(),
          .plugin = plugin.name,
          .dialect = typical.dialect.c_str(),
          .target = typical.target.c_str(),
          .driver = "",
          .kind = typical.kind,
          .memory_bytes = typical.memory_bytes,
          .capabilities = capabilities.data(),
          .capability_count = capabilities.size(),
          .no_compiler = ""};
}

std::string Targets::find_plugin(const std::string& name) const {
  if (mask_.hides_plugin(name)) {
    fail(PP_ERROR_NO_DEVICE, "the plugin is masked; take it out of PP_DEVICE_MASK");
  }
  std::string places;
  for (const std::string& folder : folders_) {
    std::string path = concat(folder, "/", name, ".so");
    if (std::error_code error; std::filesystem::is_regular_file(path, error)) {
      return path;
    }
    places += concat(places.empty() ? " in " : ", ", folder);
  }
  fail(PP_ERROR_NOT_FOUND, "there is no ", name, ".so", places,
       "; install that plugin, or name its folder in PP_PLUGIN_PATH");
}

const Target& Targets::find(const std::string& id) {
  const size_t colon = id.find(':');
  require(colon != 0 && colon < id.size() - 1 && !id.empty() && id.find('/') > colon, "target '",
          id, "' is not PLUGIN:ARCHITECTURE, such as cuda:sm_90, hip:gfx90a or tbb:x86-64-v3");
  const std::lock_guard lock(mutex_);
  if (const auto known = targets_.find(id); known != targets_.end()) {
    return known->second;
  }
  try {
    const pp_plugin plugin = load_plugin(find_plugin(id.substr(0, colon)));
    Target& target = targets_[id] = {id, plugin, describe(plugin, id.substr(colon + 1))};
    for (const auto& [name, value] : target.typical.capabilities) {
      target.capabilities.push_back({name.c_str(), value});
    }
    return target;
  } catch (const Error& error) {
    fail(error.status(), "cannot compile for ", id, ": ", error.what());
  }
}

}  // namespace pp::runtime
