#include "support/disk_cache.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <vector>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "support/descriptor.hpp"
#include "support/log.hpp"

namespace pp::runtime {
namespace {

namespace fs = std::filesystem;

// An entry is <format>/<first digit of digest>/<digest>, holding a checksum and then the bytes.
constexpr const char* kFormat = "perfport-v1";
constexpr size_t kDigestSize = 32;
// Each shard is bounded by itself, so a store scans only a small part of the cache.
constexpr uint64_t kShards = 16;

std::string hash(std::string_view bytes) {
  const XXH128_hash_t value = XXH3_128bits(bytes.data(), bytes.size());
  std::string digits(kDigestSize, '0');
  std::snprintf(digits.data(), kDigestSize + 1, "%016lx%016lx", value.high64, value.low64);
  return digits;
}

// Covers the name too, so an entry under another's name is a miss.
std::string checksum(const std::string& digest, std::string_view bytes) {
  return hash(digest + hash(bytes));
}

void make_private_folders(const fs::path& folder) {
  if (mkdir(folder.c_str(), S_IRWXU) != 0 && errno == ENOENT && folder.has_relative_path()) {
    make_private_folders(folder.parent_path());
    mkdir(folder.c_str(), S_IRWXU);
  }
}

// Entries hold code that gets loaded, so only one that nobody else could have written counts.
bool is_private_file(const struct stat& status) {
  return S_ISREG(status.st_mode) && status.st_uid == geteuid() &&
         (status.st_mode & (S_IWGRP | S_IWOTH)) == 0;
}

// Removes the least recently used files, among them what a killed writer left behind.
void trim(const fs::path& shard, uint64_t capacity) {
  struct File {
    fs::file_time_type used;
    uint64_t size;
    fs::path path;
  };
  std::vector<File> files;
  std::error_code error;
  for (fs::directory_iterator at(shard, error), end; !error && at != end; at.increment(error)) {
    std::error_code gone;
    File file{at->last_write_time(gone), at->file_size(gone), at->path()};
    if (!gone) {
      files.push_back(std::move(file));
    }
  }
  std::ranges::sort(files, std::greater{}, &File::used);
  uint64_t total = 0;
  for (const File& file : files) {
    total += file.size;
    if (total > capacity) {
      fs::remove(file.path, error);
    }
  }
}

}  // namespace

CacheKey& CacheKey::add(std::string_view field) {
  fields_ += concat(field.size(), ":", field);
  return *this;
}

std::string CacheKey::digest() const {
  return hash(fields_);
}

DiskCache::DiskCache(const fs::path& folder, uint64_t capacity) : capacity_(capacity) {
  if (!folder.empty()) {
    std::error_code error;
    root_ = fs::absolute(folder / kFormat, error);
  }
}

std::optional<std::string> DiskCache::load(const CacheKey& key) const {
  if (root_.empty()) {
    return std::nullopt;
  }
  const std::string digest = key.digest();
  const fs::path path = root_ / digest.substr(0, 1) / digest;
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK));
  struct stat status {};
  if (!file.is_open() || fstat(file.get(), &status) != 0 || !is_private_file(status) ||
      static_cast<uint64_t>(status.st_size) > capacity_) {
    return std::nullopt;
  }
  std::string bytes(static_cast<size_t>(status.st_size), '\0');
  if (read(file.get(), bytes.data(), bytes.size()) != status.st_size ||
      bytes.size() < kDigestSize ||
      !bytes.starts_with(checksum(digest, std::string_view(bytes).substr(kDigestSize)))) {
    log(PP_LOG_WARNING, "ignoring the damaged cache entry ", path.native());
    return std::nullopt;
  }
  futimens(file.get(), nullptr);
  return bytes.substr(kDigestSize);
}

void DiskCache::store(const CacheKey& key, std::string_view bytes) const {
  if (root_.empty() || bytes.size() + kDigestSize > capacity_ / kShards) {
    return;
  }
  const std::string digest = key.digest();
  const fs::path shard = root_ / digest.substr(0, 1);
  const fs::path path = shard / digest;
  make_private_folders(shard);
  std::string temporary = path.native() + ".XXXXXX";
  const Descriptor file(mkostemp(temporary.data(), O_CLOEXEC));
  if (file.is_open() && file.write_all(checksum(digest, bytes)) && file.write_all(bytes) &&
      std::rename(temporary.c_str(), path.c_str()) == 0) {
    trim(shard, capacity_ / kShards);
    return;
  }
  log(PP_LOG_WARNING, "cannot write ", path.native(), ": ", std::generic_category().message(errno));
  if (file.is_open()) {
    unlink(temporary.c_str());
  }
}

}  // namespace pp::runtime
