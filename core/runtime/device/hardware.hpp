#pragma once

#include <atomic>
#include <cstdint>
#include <mutex>
#include <set>
#include <utility>
#include <vector>

namespace pp::runtime {

class Buffer;
class Device;

// What the routes to one piece of hardware share: its memory budget, and who is using it.
struct Hardware {
  uint32_t rank = 0;
  uint64_t memory_limit = 0;
  std::vector<Device*> routes;

  std::atomic<uint64_t> memory_used{0};
  std::atomic<uint64_t> memory_exported{0};  // the part of it that cannot be evicted

  std::mutex mutex;  // guards `residents`; no other lock is waited for under it
  std::set<std::pair<Buffer*, Device*>> residents;
};

}  // namespace pp::runtime
