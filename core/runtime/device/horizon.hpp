// Points in a device's work.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>

namespace pp::runtime {

// The queues that run a device's kernels. Barriers and the application's work use the main one.
constexpr size_t kKernelQueues = 3;
constexpr size_t kMainQueue = 0;
// Copies from other devices have one of their own, so that they never wait behind a kernel.
constexpr size_t kPeerQueue = kKernelQueues;
constexpr size_t kQueues = kKernelQueues + 1;

// Each batch of work has a serial. It grows from one batch of a device to the next, and its low
// bits name the queue. Serial 0 is no work at all.
constexpr uint64_t kSerialStep = 4;
static_assert(kQueues <= kSerialStep);

constexpr size_t queue_of(uint64_t serial) {
  return serial % kSerialStep;
}

// Some work, as the last batch of it in each queue.
struct Horizon {
  std::array<uint64_t, kQueues> serials{};

  void add(uint64_t serial) {
    uint64_t& held = serials[queue_of(serial)];
    held = std::max(held, serial);
  }
  void add(const Horizon& other) {
    for (const uint64_t serial : other.serials) {
      add(serial);
    }
  }
  uint64_t latest() const { return std::ranges::max(serials); }
};

}  // namespace pp::runtime
