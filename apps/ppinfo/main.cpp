// ppinfo: the plugins that were tried, and the hardware that they reach.
#include <nlohmann/json.hpp>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "common/command_line.hpp"
#include "common/handles.hpp"
#include "common/tool.hpp"
#include "common/units.hpp"

namespace pp::apps {
namespace {

// The routes to one piece of hardware, best first.
using Routes = std::vector<pp_device_info>;

std::vector<pp_plugin_info> list_plugins(pp_context* context) {
  size_t count = 0;
  check(pp_context_count_plugins(context, &count));
  std::vector<pp_plugin_info> plugins;
  for (size_t index = 0; index < count; ++index) {
    plugins.push_back(query<pp_plugin_info>(pp_context_get_plugin, context, index));
  }
  return plugins;
}

std::vector<Routes> list_hardware(pp_context* context) {
  size_t count = 0;
  check(pp_context_count_devices(context, &count));
  std::vector<Routes> hardware;
  for (size_t index = 0; index < count; ++index) {
    pp_device* device = nullptr;
    check(pp_context_get_device(context, index, &device));
    const auto route = query<pp_device_info>(pp_device_get_info, device);
    if (hardware.empty() || hardware.back().front().hardware != route.hardware) {
      hardware.emplace_back();
    }
    hardware.back().push_back(route);
  }
  return hardware;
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

std::span<const pp_capability> capabilities(const pp_device_info& route) {
  return {route.capabilities, route.capability_count};
}

using Json = nlohmann::ordered_json;

Json route_json(const pp_device_info& route) {
  Json abilities = Json::object();
  for (const pp_capability& capability : capabilities(route)) {
    abilities[capability.name] = capability.value;
  }
  return {{"id", route.id},
          {"name", route.name},
          {"plugin", route.plugin},
          {"dialect", route.dialect},
          {"target", route.target},
          {"driver", route.driver},
          {"memory_bytes", route.memory_bytes},
          {"abilities", abilities}};
}

std::string as_json(const std::vector<pp_plugin_info>& plugins,
                    const std::vector<Routes>& hardware) {
  Json json = {{"version", pp_version()}, {"plugins", Json::array()}, {"devices", Json::array()}};
  for (const pp_plugin_info& plugin : plugins) {
    json["plugins"].push_back({{"name", plugin.name},
                               {"path", plugin.path},
                               {"usable", plugin.usable != 0},
                               {"reason", plugin.reason}});
  }
  for (const Routes& routes : hardware) {
    const pp_device_info& best = routes.front();
    Json device = {{"id", best.id},
                   {"name", best.name},
                   {"kind", kind_name(best.kind)},
                   {"memory_bytes", best.memory_bytes}};
    for (const pp_device_info& route : routes) {
      device["routes"].push_back(route_json(route));
    }
    json["devices"].push_back(device);
  }
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

// A capability's name ends in its unit, so those of a third party's plugin read well too.
std::string describe(const pp_capability& capability) {
  const std::string name = capability.name;
  const auto value = static_cast<double>(capability.value);
  const auto without = [&](std::string_view suffix) {
    return name.substr(0, name.size() - suffix.size());
  };
  if (name.ends_with("bytes_per_second")) {
    return without("bytes_per_second") + "bandwidth " + format_rate(value, "B");
  }
  if (name.ends_with("_per_second")) {
    return without("_per_second") + " " + format_rate(value, "op");
  }
  if (name.ends_with("_ns")) {
    return without("_ns") + " " + format_seconds(value * 1e-9);
  }
  if (name.ends_with("_bytes") || name == PP_CAP_MAX_ALLOCATION) {
    return name + " " + format_bytes(value);
  }
  return name + " " + std::to_string(capability.value);
}

bool is_ability(std::string_view name) {
  return name == PP_CAP_FP64 || name == PP_CAP_ATOMICS64 || name == PP_CAP_EXACT_FP ||
         name == PP_CAP_SHUFFLE || name == PP_CAP_HOST_MEMORY;
}

// One labelled list under a route, wrapped to the width of a terminal.
std::string field(const std::string& label, const std::vector<std::string>& items) {
  constexpr size_t kIndent = 18;
  constexpr size_t kWidth = 100;
  std::string text;
  std::string line = "       " + label;
  line.resize(kIndent, ' ');
  for (const std::string& item : items) {
    if (line.size() > kIndent && line.size() + item.size() + 3 > kWidth) {
      text += line + ",\n";
      line.assign(kIndent, ' ');
    }
    line += line.size() > kIndent ? ", " + item : item;
  }
  return items.empty() ? "" : text + line + "\n";
}

std::string route_text(const pp_device_info& route) {
  std::vector<std::string> abilities;
  std::vector<std::string> limits;
  std::vector<std::string> estimates;
  for (const pp_capability& capability : capabilities(route)) {
    const std::string_view name = capability.name;
    if (capability.value == 0) {
      continue;
    }
    if (is_ability(name)) {
      abilities.emplace_back(name);
    } else if (name.ends_with("_per_second") || name.ends_with("_ns")) {
      estimates.push_back(describe(capability));
    } else {
      limits.push_back(describe(capability));
    }
  }
  return std::string("     ") + route.id + "\n" + field("driver", {route.driver}) +
         field("dialect", {route.dialect}) + field("target", {route.target}) +
         field("abilities", abilities) + field("limits", limits) + field("estimates", estimates);
}

std::string as_text(const std::vector<pp_plugin_info>& plugins,
                    const std::vector<Routes>& hardware) {
  std::string text = std::string("perfport ") + pp_version() + "\n\nPlugins\n";
  for (const pp_plugin_info& plugin : plugins) {
    text += std::string("  ") + plugin.name + "  " + plugin.path + "\n     ";
    text += plugin.usable != 0 ? "usable\n" : std::string("not usable: ") + plugin.reason + "\n";
  }
  if (plugins.empty()) {
    text += "  None in PP_PLUGIN_PATH, or in perfport/plugins beside libperfport.so.\n";
  }
  text += "\nDevices, best first, each with its routes\n";
  for (size_t rank = 0; rank < hardware.size(); ++rank) {
    const pp_device_info& best = hardware[rank].front();
    text += "  " + std::to_string(rank + 1) + ". " + best.name + " (" + kind_name(best.kind) +
            ", " + format_bytes(static_cast<double>(best.memory_bytes)) + ")\n";
    for (const pp_device_info& route : hardware[rank]) {
      text += route_text(route);
    }
  }
  if (hardware.empty()) {
    text += "  None. Functions can still run, slowly, with 'pprun --device reference'.\n";
  }
  return text;
}

int run(int argc, char** argv) {
  bool json = false;
  CommandLine command_line("ppinfo", "Lists perfport's plugins and the devices that they reach.");
  command_line.add_flag("--json", json, "Print JSON");
  if (!command_line.parse(argc, argv)) {
    return kExitDone;
  }
  const auto context = create<Context>(pp_context_create, nullptr);
  const std::vector<pp_plugin_info> plugins = list_plugins(context.get());
  const std::vector<Routes> hardware = list_hardware(context.get());
  print(json ? as_json(plugins, hardware) : as_text(plugins, hardware));
  return kExitDone;
}

}  // namespace
}  // namespace pp::apps

int main(int argc, char** argv) {
  return pp::apps::run_tool("ppinfo", [&] { return pp::apps::run(argc, argv); });
}
