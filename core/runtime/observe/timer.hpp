// Times spans of a device's work by its own clock, without waiting for each as it ends.
#pragma once

#include <perfport/plugin.h>

#include <array>
#include <mutex>
#include <optional>

#include "observe/span.hpp"
#include "support/error.hpp"

namespace pp::runtime {

class Device;

class Timer {
 public:
  explicit Timer(Device& device) : device_(device) {}

  // Both within one batch, with its queue and serial. `end` follows only if `begin` gave true. A
  // span that is begun and never ended does not count.
  bool begin(pp_backend_queue* queue, const Receivers& receivers);
  // The work is already enqueued, so a failure to time it is kept for `flush`.
  void end(pp_backend_queue* queue, uint64_t serial, const Receivers& receivers);

  // Hands over the spans that have ended, without waiting.
  void poll() noexcept;
  // Waits for all the spans so far, and hands them over.
  void flush();
  // For an idle device.
  void close() noexcept;

 private:
  struct Slot {
    pp_backend_event* begin = nullptr;
    pp_backend_event* end = nullptr;
    uint64_t serial = 0;
    Receivers receivers;
  };

  void record(pp_backend_queue* queue, pp_backend_event* event);
  bool has_ended(const Slot& slot);
  void collect_ended();
  void collect_oldest();
  Slot& slot(uint64_t number) { return ring_[number % ring_.size()]; }

  Device& device_;
  std::mutex mutex_;
  std::array<Slot, 32> ring_;  // deep enough to keep the device busy while the oldest is awaited
  uint64_t ended_ = 0;
  uint64_t collected_ = 0;
  std::optional<Error> missed_;
};

}  // namespace pp::runtime
