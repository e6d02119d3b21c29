// What an answer depends on is known only from an answer. So there are two entries: the variables
// that a plugin file last listed, and an answer for each state of those. Runs that alternate
// between environments each keep their own.
#include "discovery/probe_cache.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <cstdlib>
#include <ctime>
#include <fstream>

#include "support/error.hpp"
#include "support/process.hpp"

namespace pp::runtime {
namespace {

// Even with no change in sight. A small job must not keep paying for a card that is not there.
constexpr int64_t kSettledSeconds = int64_t{24} * 60 * 60;
// Any other failure may pass. Each one in a row is believed eight times as long as the last.
constexpr int64_t kFirstRetrySeconds = 60;

std::string stamp(const std::string& path) {
  struct stat status {};
  if (stat(path.c_str(), &status) != 0) {
    return "missing";
  }
  return concat(status.st_dev, " ", status.st_ino, " ", status.st_size, " ", status.st_ctim.tv_sec,
                ".", status.st_ctim.tv_nsec);
}

// The value, and the state of the paths in it: installing a compiler changes a folder of PATH.
void add_variable(CacheKey& key, const std::string& name) {
  const char* value = std::getenv(name.c_str());
  key.add(value != nullptr ? concat(name, "=", value) : name);
  for (const std::string& element : split_list(or_empty(value), ':')) {
    if (element.starts_with('/')) {
      key.add(stamp(element));
    }
  }
}

}  // namespace

ProbeCache::ProbeCache(const DiskCache& disk) : disk_(disk), machine_("probe " PP_VERSION) {
  std::string boot;
  std::getline(std::ifstream("/proc/sys/kernel/random/boot_id"), boot);
  machine_.add(boot).add(stamp("/etc/ld.so.cache")).add(stamp("/dev"));
  for (const int cpu : allowed_cpus()) {
    machine_.add(concat(cpu));
  }
  add_variable(machine_, "LD_LIBRARY_PATH");
  add_variable(machine_, "LD_PRELOAD");
}

CacheKey ProbeCache::plugin_key(const std::string& path) const {
  return CacheKey(machine_).add(path).add(stamp(path));
}

CacheKey ProbeCache::answer_key(const std::string& path, const PluginRecord& record) const {
  CacheKey key = plugin_key(path).add("answer");
  for (const std::string& name : record.variables) {
    add_variable(key, name);
  }
  return key;
}

CacheKey ProbeCache::trial_key(const Trial& trial) const {
  CacheKey key = answer_key(trial.plugin.path, trial.plugin.record);
  key.add("trial").add(concat(trial.index));
  for (const std::string& path : trial.company) {
    key.add(path);
  }
  return key;
}

std::optional<PluginRecord> ProbeCache::load_answer(const CacheKey& key) const {
  std::optional<PluginRecord> record = decode(disk_.load(key).value_or(""));
  const auto is_unchanged = [](const auto& library) {
    return stamp(library.first) == library.second;
  };
  return record && std::ranges::all_of(record->libraries, is_unchanged) ? record : std::nullopt;
}

void ProbeCache::store_answer(const CacheKey& key, PluginRecord record) const {
  record.probed_at = std::time(nullptr);
  for (auto& [library, library_stamp] : record.libraries) {
    library_stamp = stamp(library);
  }
  disk_.store(key, encode(record));
}

std::optional<PluginRecord> ProbeCache::load(const std::string& path) const {
  const std::optional<PluginRecord> latest = decode(disk_.load(plugin_key(path)).value_or(""));
  return latest ? load_answer(answer_key(path, *latest)) : std::nullopt;
}

void ProbeCache::store(const std::string& path, const PluginRecord& record) const {
  store_answer(answer_key(path, record), record);
  disk_.store(plugin_key(path), encode({.variables = record.variables}));
}

void ProbeCache::forget(const std::string& path) const {
  if (const std::optional<PluginRecord> record = load(path)) {
    disk_.store(answer_key(path, *record), "");
  }
}

std::optional<PluginRecord> ProbeCache::load_trial(const Trial& trial) const {
  return load_answer(trial_key(trial));
}

void ProbeCache::store_trial(const Trial& trial, const PluginRecord& record) const {
  store_answer(trial_key(trial), record);
}

bool is_fresh(const PluginRecord& record, std::time_t now) {
  int64_t lifetime = kSettledSeconds;
  if (record.failures != 0) {
    lifetime = std::min(lifetime, kFirstRetrySeconds << 3 * std::min(record.failures - 1, 4U));
  }
  return now >= record.probed_at && now - record.probed_at < lifetime;
}

}  // namespace pp::runtime
