// Remembers what a plugin answered for as long as nothing that could change the answer has changed.
#pragma once

#include <optional>
#include <string>

#include "discovery/record.hpp"
#include "support/disk_cache.hpp"

namespace pp::runtime {

class ProbeCache {
 public:
  explicit ProbeCache(const DiskCache& disk);

  std::optional<PluginRecord> load(const std::string& path) const;
  void store(const std::string& path, PluginRecord record) const;

 private:
  CacheKey plugin_key(const std::string& path) const;
  CacheKey answer_key(const std::string& path, const PluginRecord& record) const;

  const DiskCache& disk_;
  CacheKey machine_;
};

}  // namespace pp::runtime
