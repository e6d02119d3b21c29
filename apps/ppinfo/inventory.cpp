#include "ppinfo/inventory.hpp"

#include <algorithm>

namespace pp::apps {

Inventory::Inventory() : context(create<Context>(pp_context_create, nullptr)) {
  size_t count = 0;
  check(pp_context_count_plugins(context.get(), &count));
  for (size_t index = 0; index < count; ++index) {
    plugins.push_back(query<pp_plugin_info>(pp_context_get_plugin, context.get(), index));
  }
  check(pp_context_count_devices(context.get(), &count));
  for (size_t index = 0; index < count; ++index) {
    pp_device* device = nullptr;
    check(pp_context_get_device(context.get(), index, &device));
    const auto route = query<pp_device_info>(pp_device_get_info, device);
    if (hardware.empty() || hardware.back().front().hardware != route.hardware) {
      hardware.emplace_back();
    }
    hardware.back().push_back(route);
  }
}

Routes Inventory::select(const std::string& name) const {
  const bool all = name.empty() || name == "auto";
  Routes selected;
  for (const Routes& routes : hardware) {
    for (const pp_device_info& route : routes) {
      if (all || name == route.id || name == route.plugin) {
        selected.push_back(route);
      }
    }
  }
  if (!selected.empty()) {
    return selected;
  }
  if (all) {
    throw std::runtime_error("there is no device; run 'ppinfo' to see why, and what to do");
  }
  pp_device* device = nullptr;
  pp_context_find_device(context.get(), name.c_str(), &device);
  std::string message = pp_last_error();
  for (const pp_plugin_info& plugin : plugins) {
    if (plugin.name == name.substr(0, name.find(':')) &&
        message.find(remedy_for(plugin)) == std::string::npos) {
      message += "\nwhat to do: " + remedy_for(plugin);
    }
  }
  throw std::runtime_error(message);
}

std::string Inventory::plugin_file(const pp_device_info& route) const {
  return std::ranges::find_if(plugins,
                              [&](const pp_plugin_info& plugin) {
                                return plugin.usable != 0 &&
                                       std::string_view(plugin.name) == route.plugin;
                              })
      ->path;
}

std::string remedy_for(const pp_plugin_info& plugin) {
  if (plugin.usable != 0 || *plugin.remedy != '\0') {
    return plugin.remedy;
  }
  return "install or repair the driver that it needs, or remove the plugin; "
         "'PP_LOG=debug ppinfo' shows what the driver prints";
}

const char* kind_name(pp_device_kind kind) {
  switch (kind) {
  case PP_DEVICE_CPU:
    return "cpu";
  case PP_DEVICE_GPU:
    return "gpu";
  default:
    return "other";
  }
}

}  // namespace pp::apps
