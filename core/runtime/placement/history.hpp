// Measurements between runs: an entry in the disk cache for each device, and for each kernel on it.
// The cache makes damage a miss and concurrent writers safe. The key names the device, its driver
// and the format, so what another machine or release wrote is never read.
#pragma once

#include <optional>

#include "discovery/record.hpp"
#include "placement/site.hpp"
#include "support/disk_cache.hpp"

namespace pp::runtime {

struct StoredSite {
  pp_work work;
  Timings timings;
  Habits habits;
};

class History {
 public:
  History(const DiskCache& cache, const std::string& plugin, const DeviceRecord& device);

  std::optional<Calibration> load_calibration() const;
  void store_calibration(const Calibration& calibration) const;

  std::vector<StoredSite> load_sites(const std::string& kernel) const;
  // Keeps the other sizes that are stored by now.
  void store_sites(const std::string& kernel, std::vector<StoredSite> sites) const;

 private:
  CacheKey key_for(std::string_view kernel) const;

  const DiskCache& cache_;
  CacheKey device_{"history"};
};

}  // namespace pp::runtime
