#include "discovery/discovery.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "discovery/loader.hpp"
#include "discovery/probe.hpp"
#include "discovery/probe_cache.hpp"
#include "support/log.hpp"

namespace pp::runtime {
namespace {

namespace fs = std::filesystem;

std::vector<Plugin> list_files(const std::vector<std::string>& folders) {
  std::vector<Plugin> plugins;
  std::set<fs::path> visited;
  for (const std::string& folder : folders) {
    std::error_code error;
    if (!visited.insert(fs::canonical(folder, error)).second && !error) {
      continue;
    }
    std::set<std::string> paths;
    for (fs::directory_iterator at(folder, error), end; !error && at != end; at.increment(error)) {
      if (at->path().filename().native().ends_with(".so")) {
        paths.insert(at->path());
      }
    }
    if (error) {
      log(PP_LOG_INFO, "cannot list the plugin folder ", folder, ": ", error.message());
    }
    for (const std::string& path : paths) {
      plugins.push_back({path, {}});
    }
  }
  return plugins;
}

// Why the file is not worth probing, if it is not.
std::optional<PluginRecord> reject_unopened(const fs::path& path, const Mask& mask) {
  if (mask.hides_plugin(path.stem())) {
    return masked_record(path.stem());
  }
  std::error_code error;
  const fs::file_status status = fs::status(path, error);
  if (error) {
    return PluginRecord{.reason = concat("it cannot be opened: ", error.message()),
                        .remedy = "repair the link or the permissions, or remove it"};
  }
  if (!fs::is_regular_file(status)) {
    return PluginRecord{.reason = "it is not a regular file", .remedy = kMoveItOut};
  }
  if (fs::file_size(path, error) == 0) {
    return PluginRecord{.reason = "the file is empty", .remedy = "reinstall it, or remove it"};
  }
  return std::nullopt;
}

std::string name_of(const Plugin& plugin) {
  return plugin.record.name.empty() ? fs::path(plugin.path).stem().native() : plugin.record.name;
}

void probe_and_remember(const std::vector<Plugin*>& plugins, const ProbeCache& cache) {
  std::vector<Probe> probes;
  for (const Plugin* plugin : plugins) {
    probes.push_back(Probe({helper_path(), "describe", plugin->path}));
  }
  std::vector<PluginRecord> records = Probe::collect(probes);
  for (size_t i = 0; i < plugins.size(); ++i) {
    records[i].count_failure(plugins[i]->record.failures);
    cache.store(plugins[i]->path, records[i]);
    plugins[i]->record = std::move(records[i]);
  }
}

// A plugin's own name, which need not be its file's, is known only from its answer.
void reject_by_name(std::vector<Plugin>& plugins, const Mask& mask) {
  std::map<std::string, std::string> taken;
  for (Plugin& plugin : plugins) {
    PluginRecord& record = plugin.record;
    record.name = name_of(plugin);
    if (mask.hides_plugin(record.name)) {
      record = masked_record(record.name);
    } else if (record.usable() && !taken.try_emplace(record.name, plugin.path).second) {
      record.reason = concat("it is shadowed by ", taken[record.name], ", which has the same name");
      record.remedy = "to use this one, put its folder first in PP_PLUGIN_PATH";
      record.devices.clear();
    }
  }
}

}  // namespace

std::vector<Plugin> discover_plugins(const std::vector<std::string>& folders, const Mask& mask,
                                     const DiskCache& disk, std::string_view wanted) {
  std::vector<Plugin> plugins = list_files(folders);
  const ProbeCache cache(disk);
  std::vector<Plugin*> unknown;
  std::vector<Plugin*> failed_before;
  bool any_usable = false;
  for (Plugin& plugin : plugins) {
    if (std::optional<PluginRecord> rejected = reject_unopened(plugin.path, mask)) {
      plugin.record = std::move(*rejected);
      continue;
    }
    std::optional<PluginRecord> cached = cache.load(plugin.path);
    if (cached && mask.hides_plugin(cached->name)) {
      plugin.record = masked_record(cached->name);
    } else if (cached && is_fresh(*cached) && wanted != kEveryPlugin) {
      plugin.record = std::move(*cached);
      any_usable = any_usable || plugin.record.usable();
      if (!plugin.record.usable()) {
        failed_before.push_back(&plugin);
      }
    } else {
      plugin.record.failures = cached ? cached->failures : 0;
      unknown.push_back(&plugin);
    }
  }
  for (Plugin* plugin : failed_before) {
    const bool matters = !any_usable || wanted == name_of(*plugin);
    if (matters && !plugin->record.keeps_hanging()) {
      unknown.push_back(plugin);
    }
  }
  probe_and_remember(unknown, cache);
  reject_by_name(plugins, mask);
  mask.hide_devices(plugins);
  for (const auto& [path, record] : plugins) {
    log(PP_LOG_INFO, "plugin ", path, ": ", record.usable() ? "usable" : record.reason);
  }
  return plugins;
}

}  // namespace pp::runtime
