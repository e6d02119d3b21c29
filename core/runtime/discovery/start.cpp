#include "discovery/start.hpp"

#include <algorithm>

#include "discovery/probe_cache.hpp"
#include "support/error.hpp"
#include "support/process.hpp"

namespace pp::runtime {
namespace {

bool is_same_device(const DeviceRecord& a, const DeviceRecord& b) {
  return a.uuid == b.uuid && a.pci_address == b.pci_address && a.name == b.name &&
         a.target == b.target;
}

}  // namespace

void try_start_in_helper(const Route& route, const DiskCache& disk, const std::string& helper,
                         std::chrono::milliseconds deadline) {
  const ProbeCache cache(disk);
  const ProbeCache::Trial asked{*route.plugin, route.index,
                                plugins_started_before(route.plugin->path)};
  std::optional<PluginRecord> trial = cache.load_trial(asked);
  // A crash is quick to see again, and the job was about to pay for a driver's start anyway.
  if (!trial || !is_fresh(*trial) || !(trial->usable() || trial->keeps_hanging())) {
    std::vector<std::string> command{helper, "open", route.plugin->path, concat(route.index)};
    command.insert(command.end(), asked.company.begin(), asked.company.end());
    Probe probe(command);
    const uint32_t earlier = trial ? trial->failures : 0;
    trial = Probe::collect({&probe, 1}, deadline).front();
    trial->count_failure(earlier);
    cache.store_trial(asked, *trial);
  }
  if (trial->outcome == Outcome::kCrash || trial->outcome == Outcome::kHang) {
    std::string company;
    for (const std::string& path : asked.company) {
      company += concat(company.empty() ? " beside " : " and ", path);
    }
    fail(PP_ERROR_DEVICE, "in a trial", company, ", ", trial->reason, "; ", trial->remedy);
  }
  note_plugin_start(route.plugin->path);
}

uint32_t locate_device(const Route& route, const pp_plugin& plugin, const DiskCache& disk) {
  std::vector<DeviceRecord> present;
  const pp_status status = plugin.enumerate(append_device, &present);
  const std::string cause = status != PP_OK ? last_error() : "the driver no longer lists it";
  const auto is_it = [&](const DeviceRecord& each) { return is_same_device(each, route.record()); };
  if (status == PP_OK && route.index < present.size() && is_it(present[route.index])) {
    return route.index;
  }
  ProbeCache(disk).forget(route.plugin->path);
  if (status != PP_OK || std::ranges::count_if(present, is_it) != 1) {
    fail(PP_ERROR_DEVICE, "the ", route.record().name, " that was described has gone: ", cause);
  }
  return static_cast<uint32_t>(std::ranges::find_if(present, is_it) - present.begin());
}

}  // namespace pp::runtime
