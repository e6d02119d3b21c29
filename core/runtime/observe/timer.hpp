// Times spans of a device's work by its own clock, without waiting for each as it ends.
#pragma once

#include <perfport/plugin.h>

#include <mutex>
#include <optional>
#include <vector>

#include "observe/span.hpp"
#include "support/error.hpp"

namespace pp::runtime {

class Device;

class Timer {
 public:
  explicit Timer(Device& device);
  Timer(const Timer&) = delete;
  Timer& operator=(const Timer&) = delete;
  ~Timer();

  // For a new queue, before it has any work. Queues are numbered in this order.
  void open(pp_backend_queue* queue) noexcept;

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
  struct Slot;
  struct Lane;

  Lane& lane_of(pp_backend_queue* queue);
  bool make_room(Lane& lane, bool is_required);
  void create(pp_backend_event*& event);
  void record(pp_backend_queue* queue, pp_backend_event* event);
  double seconds_between(pp_backend_event* first, pp_backend_event* second);
  bool has_ended(const Slot& slot);
  void collect_ended();
  void collect_oldest(Lane& lane);
  int64_t place(Lane& lane, Slot& slot, double seconds);

  Device& device_;
  std::mutex mutex_;
  std::vector<Lane> lanes_;
  std::optional<Error> missed_;
};

}  // namespace pp::runtime
