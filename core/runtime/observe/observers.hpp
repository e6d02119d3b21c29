// What the rest of the runtime tells those who watch it: callers that time their launches, the
// trace, and profilers.
#pragma once

#include <perfport/observe.h>

#include <atomic>
#include <map>
#include <mutex>
#include <string>

#include "observe/span.hpp"

namespace pp::runtime {

class Device;
class Kernel;
class Subscribers;
struct LoadedPlan;

enum class Direction : uint8_t { kUpload, kDownload };

// What the observers keep for each kernel: the total of its timed launches on each device.
class KernelTimes final : public SpanSink {
 public:
  void take(const Span& span, const Receiver& receiver) noexcept override;
  double total(const Device& device);

 private:
  std::mutex mutex_;
  std::map<uint64_t, double> seconds_;
};

struct LaunchFacts {
  Kernel& kernel;
  Device& device;
  const LoadedPlan& loaded;
  const pp_launch_desc& desc;
  uint64_t bytes_moved = 0;  // to bring its data there
  bool is_trial = false;     // of a variant
};

class Observers {
 public:
  explicit Observers(const pp_context_desc& desc);
  Observers(const Observers&) = delete;
  Observers& operator=(const Observers&) = delete;
  ~Observers();

  bool hears(pp_event_kind kinds) const {
    return (kinds_.load(std::memory_order_relaxed) & kinds) != 0;
  }
  bool wants(const pp_launch_desc& desc) const {
    return is_timed(desc) || hears(PP_EVENT_LAUNCH | PP_EVENT_ENTER | PP_EVENT_LEAVE);
  }
  // Whether the launch needs a time of its own, so that it may not be hidden inside a graph.
  bool times(const pp_launch_desc& desc) const { return is_timed(desc) || hears(PP_EVENT_LAUNCH); }

  // Around the enqueuing of a launch that `wants` picked. `before` may add one receiver.
  void before(const LaunchFacts& facts, Receivers& receivers);
  void after(const LaunchFacts& facts) noexcept;
  void before_peer_copy(Device& device, const Device& source, uint64_t bytes, Receivers& receivers);

  // After each of these, on the thread that did it, which may hold any lock. A thread's stretches
  // of time must nest.
  void transferred(Device& device, Direction direction, uint64_t bytes,
                   Clock::time_point start) noexcept;
  void compiled(const std::string& target, Clock::time_point start) noexcept;
  void started(Device& device, Clock::time_point start) noexcept;
  void evicted(Device& device, uint64_t bytes, Clock::time_point start) noexcept;

  const std::shared_ptr<Subscribers>& subscribers() const { return subscribers_; }

 private:
  static bool is_timed(const pp_launch_desc& desc) { return (desc.flags & PP_LAUNCH_TIMED) != 0; }

  const std::shared_ptr<Subscribers> subscribers_;
  const std::atomic<pp_event_kind>& kinds_;  // that anyone has subscribed to
};

}  // namespace pp::runtime
