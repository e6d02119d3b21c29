// Compiled code and probe answers, kept between runs. Any number of processes share a cache with no
// locks: an entry is published by rename and checked when read. Nothing that goes wrong with the
// disk is an error; it is a miss.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace pp::runtime {

// Everything that an entry depends on.
class CacheKey {
 public:
  explicit CacheKey(std::string_view kind) { add(kind); }

  CacheKey& add(std::string_view field);
  std::string digest() const;  // 32 hex digits

 private:
  std::string fields_;
};

class DiskCache {
 public:
  static constexpr uint64_t kDefaultCapacity = uint64_t{512} << 20;

  // An empty folder name turns the cache off.
  explicit DiskCache(const std::filesystem::path& folder, uint64_t capacity = kDefaultCapacity);

  std::optional<std::string> load(const CacheKey& key) const;
  void store(const CacheKey& key, std::string_view bytes) const;

 private:
  std::filesystem::path root_;
  uint64_t capacity_;
};

}  // namespace pp::runtime
