// What an answer depends on is known only from an answer. So there are two entries: the latest
// record of a plugin file, which tells the variables to look at, and one for each
// state of those. Runs that alternate between environments each keep their own.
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

// For causes that leave no trace in the key, such as a device that was busy.
constexpr std::time_t kFailureSeconds = 60;
constexpr std::time_t kSuccessSeconds = std::time_t{24} * 60 * 60;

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
  for (const std::string& element : split_path_list(or_empty(value))) {
    if (element.starts_with('/')) {
      key.add(stamp(element));
    }
  }
}

bool is_current(const PluginRecord& record) {
  const std::time_t age = std::time(nullptr) - record.probed_at;
  return age >= 0 && age < (record.usable() ? kSuccessSeconds : kFailureSeconds) &&
         std::ranges::all_of(record.libraries, [](const auto& library) {
           return stamp(library.first) == library.second;
         });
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

std::optional<PluginRecord> ProbeCache::load(const std::string& path) const {
  const std::optional<PluginRecord> latest = decode(disk_.load(plugin_key(path)).value_or(""));
  if (!latest) {
    return std::nullopt;
  }
  std::optional<PluginRecord> record = decode(disk_.load(answer_key(path, *latest)).value_or(""));
  if (!record || !is_current(*record)) {
    return std::nullopt;
  }
  return record;
}

void ProbeCache::store(const std::string& path, PluginRecord record) const {
  record.probed_at = std::time(nullptr);
  for (auto& [library, library_stamp] : record.libraries) {
    library_stamp = stamp(library);
  }
  const std::string bytes = encode(record);
  disk_.store(answer_key(path, record), bytes);
  disk_.store(plugin_key(path), bytes);
}

}  // namespace pp::runtime
