// What placement remembers of a buffer and of a kernel. The planner's lock guards both.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <string>
#include <vector>

namespace pp::runtime {

class Context;
struct Site;

// Sites are reused once their kernel has gone.
struct SiteRef {
  Site* site = nullptr;
  uint32_t generation = 0;

  Site* get() const;  // null if it has gone
};

// The predicted seconds of all the long launches so far, on each of the best pieces of hardware.
using Load = std::array<double, 4>;

constexpr uint32_t kHost = UINT32_MAX;  // in place of a device's rank

struct Trail {
  struct Write {
    SiteRef writer;
    uint64_t tick = 0;  // the planner counts launches; 0 is never
    double bytes = 0;
  };

  Write major;
  Write minor;  // later, and much smaller
  Write by_host;
  uint32_t written_on = kHost;
  Load load_at_write{};

  uint32_t home = kHost;  // as of the latest review
  uint64_t used_at = 0;
  uint32_t used_on = kHost;
  Load load_at_use{};
  uint64_t age = 0;     // launches since `used_on` changed
  uint32_t misses = 0;  // in a row, that had to fetch it again to where it had just been
};

struct KernelSites {
  KernelSites() = default;
  KernelSites(const KernelSites&) = delete;
  KernelSites& operator=(const KernelSites&) = delete;
  ~KernelSites();

  std::atomic<Context*> context{nullptr};  // from its first launch
  std::atomic<bool> is_loaded{false};
  std::string identity;
  std::vector<Site*> sites;
  Site* latest = nullptr;
};

}  // namespace pp::runtime
