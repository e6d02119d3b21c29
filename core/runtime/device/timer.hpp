// Adds up spans of a device's queue by its own clock, without waiting for each as it ends.
#pragma once

#include <array>
#include <mutex>
#include <optional>

#include "device/device.hpp"
#include "support/error.hpp"

namespace pp::runtime {

class Timer {
 public:
  explicit Timer(Device& device) : device_(device) {}
  Timer(const Timer&) = delete;
  Timer& operator=(const Timer&) = delete;
  ~Timer();

  // Both within one batch. A span that is begun and never ended does not count.
  void begin(const Device::Batch& batch);
  // The work is already enqueued, so a failure to time it is kept for total_seconds.
  void end(const Device::Batch& batch);

  // Waits for the spans so far.
  double total_seconds();

 private:
  struct Span {
    pp_backend_event* begin = nullptr;
    pp_backend_event* end = nullptr;
  };

  void record(const Device::Batch& batch, pp_backend_event* event);
  void collect_oldest();
  Span& span(uint64_t number) { return ring_[number % ring_.size()]; }

  Device& device_;
  std::mutex mutex_;
  std::array<Span, 32> ring_;  // deep enough to keep the device busy while the oldest is awaited
  uint64_t ended_ = 0;
  uint64_t collected_ = 0;
  double seconds_ = 0;
  std::optional<Error> missed_;
};

}  // namespace pp::runtime
