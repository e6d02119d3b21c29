#include "discovery/mask.hpp"

#include <algorithm>

#include "discovery/loader.hpp"
#include "discovery/ranking.hpp"
#include "support/log.hpp"
#include "support/process.hpp"

namespace pp::runtime {
namespace {

constexpr const char* kVariable = "PP_DEVICE_MASK";

bool is_made_of(std::string_view text, std::string_view characters) {
  return !text.empty() && text.find_first_not_of(characters) == std::string_view::npos;
}

// A mistake must not pass as the name of something absent, and so leave a card in use.
bool is_entry(std::string_view entry) {
  const std::string_view plugin = entry.substr(0, entry.find(':'));
  if (!is_made_of(plugin, "abcdefghijklmnopqrstuvwxyz0123456789_-") ||
      is_made_of(plugin, "0123456789-") || is_reserved_name(plugin)) {
    return false;
  }
  if (plugin == entry) {
    return true;
  }
  const std::string_view index = entry.substr(plugin.size() + 1);
  return is_made_of(index, "0123456789") && (index == "0" || index[0] != '0');
}

// The variables that hide the route's hardware from some other plugin, or "".
std::string concealing_variables(const Route& route, const std::vector<Plugin>& plugins) {
  if (route.record().kind == PP_DEVICE_CPU) {
    return "";
  }
  for (const Plugin& plugin : plugins) {
    for (const DeviceRecord& concealed : plugin.record.concealed) {
      if (&plugin != route.plugin && same_card(concealed, route.record())) {
        return concealed.hidden_by;
      }
    }
  }
  return "";
}

void reject_if_all_hidden(PluginRecord& record) {
  const auto is_shown = [](const DeviceRecord& device) { return device.hidden_by.empty(); };
  if (!record.usable() || std::ranges::any_of(record.devices, is_shown)) {
    return;
  }
  const std::string& cause = record.devices.front().hidden_by;
  record.reason = concat("its devices are masked by ", cause);
  record.remedy = concat("to use them, change or unset ", cause);
}

}  // namespace

Mask::Mask(std::string_view list) {
  for (const std::string& entry : split_list(list, ',')) {
    require(is_entry(entry), kVariable, " has the entry '", entry,
            "'; give plugins and devices with commas between them, as in 'hip,cuda:1'");
    entries_.insert(entry);
  }
  for (const std::string& entry : entries_) {
    const std::string plugin = entry.substr(0, entry.find(':'));
    require(plugin == entry || !hides_plugin(plugin), kVariable, " has both '", plugin, "' and '",
            entry, "', but a plugin that is never opened cannot say which card that is; keep one");
  }
}

void Mask::hide_devices(std::vector<Plugin>& plugins) const {
  std::set<std::string> unused = entries_;
  for (const std::vector<Route>& routes : rank_hardware(plugins)) {
    std::string cause;
    for (const Route& route : routes) {
      if (unused.erase(route.id()) != 0) {
        cause = kVariable;
      } else if (cause.empty()) {
        cause = concealing_variables(route, plugins);
      }
    }
    for (const Route& route : routes) {
      route.record_in(plugins).hidden_by = cause;
    }
  }
  for (Plugin& plugin : plugins) {
    unused.erase(plugin.record.name);
    reject_if_all_hidden(plugin.record);
  }
  for (const std::string& entry : unused) {
    log(PP_LOG_WARNING, kVariable, " names '", entry, "', which this machine does not have");
  }
}

PluginRecord masked_record(const std::string& name) {
  return {.name = name,
          .reason = concat("it is masked by ", kVariable),
          .remedy = concat("to use it, take '", name, "' out of ", kVariable)};
}

}  // namespace pp::runtime
