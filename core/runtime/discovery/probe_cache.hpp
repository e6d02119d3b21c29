// Remembers what a plugin answered for as long as nothing that could change the answer has changed.
#pragma once

#include <ctime>
#include <optional>
#include <string>
#include <string_view>

#include "discovery/record.hpp"
#include "support/disk_cache.hpp"

namespace pp::runtime {

class ProbeCache {
 public:
  explicit ProbeCache(const DiskCache& disk);

  // The plugin's latest description in these surroundings, however old.
  std::optional<PluginRecord> load(const std::string& path) const;
  void store(const std::string& path, const PluginRecord& record) const;
  void forget(const std::string& path) const;

  // The same for a trial start of one of its devices, after the plugins in `company`.
  struct Trial {
    const Plugin& plugin;
    uint32_t index;
    std::vector<std::string> company;
  };
  std::optional<PluginRecord> load_trial(const Trial& trial) const;
  void store_trial(const Trial& trial, const PluginRecord& record) const;

 private:
  CacheKey plugin_key(const std::string& path) const;
  CacheKey answer_key(const std::string& path, const PluginRecord& record) const;
  CacheKey trial_key(const Trial& trial) const;
  std::optional<PluginRecord> load_answer(const CacheKey& key) const;
  void store_answer(const CacheKey& key, PluginRecord record) const;

  const DiskCache& disk_;
  CacheKey machine_;
};

// Whether a cached record is young enough to be believed.
bool is_fresh(const PluginRecord& record, std::time_t now = std::time(nullptr));

}  // namespace pp::runtime
