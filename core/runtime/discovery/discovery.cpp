#include "discovery/discovery.hpp"

#include <algorithm>
#include <map>
#include <set>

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

// Why the file is not worth probing, or "".
std::string file_problem(const std::string& path) {
  std::error_code error;
  const fs::file_status status = fs::status(path, error);
  if (error) {
    return concat("it cannot be opened: ", error.message());
  }
  if (!fs::is_regular_file(status)) {
    return "it is not a regular file";
  }
  return fs::file_size(path, error) == 0 ? "the file is empty" : "";
}

std::string name_of(const Plugin& plugin) {
  return plugin.record.name.empty() ? fs::path(plugin.path).stem().native() : plugin.record.name;
}

void probe_and_remember(const std::vector<Plugin*>& plugins, const std::string& helper,
                        const ProbeCache& cache) {
  std::vector<std::string> paths;
  for (const Plugin* plugin : plugins) {
    paths.push_back(plugin->path);
  }
  std::vector<PluginRecord> records = probe_plugins(helper, paths);
  for (size_t i = 0; i < plugins.size(); ++i) {
    cache.store(paths[i], records[i]);
    plugins[i]->record = std::move(records[i]);
  }
}

void reject_shadowed(std::vector<Plugin>& plugins) {
  std::map<std::string, std::string> taken;
  for (auto& [path, record] : plugins) {
    if (record.usable() && !taken.try_emplace(record.name, path).second) {
      record.reason = concat("it is shadowed by ", taken[record.name], ", which has the same name");
      record.devices.clear();
    }
  }
}

}  // namespace

std::vector<Plugin> discover_plugins(const std::vector<std::string>& folders,
                                     const std::string& helper, const DiskCache& disk,
                                     std::string_view wanted) {
  std::vector<Plugin> plugins = list_files(folders);
  const ProbeCache cache(disk);
  std::vector<Plugin*> unknown;
  std::vector<Plugin*> failed_before;
  bool any_usable = false;
  for (Plugin& plugin : plugins) {
    plugin.record.reason = file_problem(plugin.path);
    if (!plugin.record.usable()) {
      continue;
    }
    std::optional<PluginRecord> cached = cache.load(plugin.path);
    if (!cached) {
      unknown.push_back(&plugin);
      continue;
    }
    plugin.record = std::move(*cached);
    if (plugin.record.usable()) {
      any_usable = true;
    } else {
      failed_before.push_back(&plugin);
    }
  }
  for (Plugin* plugin : failed_before) {
    if (!any_usable || wanted == kEveryPlugin || wanted == name_of(*plugin)) {
      unknown.push_back(plugin);
    }
  }
  probe_and_remember(unknown, helper, cache);
  reject_shadowed(plugins);
  for (Plugin& plugin : plugins) {
    plugin.record.name = name_of(plugin);
    log(PP_LOG_INFO, "plugin ", plugin.path, ": ",
        plugin.record.usable() ? "usable" : plugin.record.reason);
  }
  return plugins;
}

}  // namespace pp::runtime
