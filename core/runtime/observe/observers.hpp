// What the rest of the runtime tells those who watch it: callers that time their launches, the
// trace, and profilers.
#pragma once

#include <perfport/core.h>

#include <atomic>
#include <chrono>
#include <map>
#include <mutex>

#include "observe/span.hpp"

namespace pp::runtime {

class Device;
class Kernel;
struct LoadedPlan;

using Clock = std::chrono::steady_clock;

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
  explicit Observers(const pp_context_desc& /*desc*/) {}

  // Whether every launch must be seen, so that none may be hidden inside a graph.
  bool wants(const pp_launch_desc& desc) const { return (desc.flags & PP_LAUNCH_TIMED) != 0; }

  // Around the enqueuing of a launch that `wants` picked. `before` may add one receiver.
  void before(const LaunchFacts& facts, Receivers& receivers);
  void after(const LaunchFacts& /*facts*/) noexcept {}

  // After each of these, on the thread that did it, which may hold any lock.
  void transferred(Device& /*device*/, Direction /*direction*/, uint64_t /*bytes*/,
                   Clock::time_point /*start*/) noexcept {}
  void compiled(const std::string& /*target*/, Clock::time_point /*start*/) noexcept {}
  void started(Device& /*device*/, Clock::time_point /*start*/) noexcept {}
  void evicted(Device& /*device*/, uint64_t /*bytes*/, Clock::time_point /*start*/) noexcept {}
};

}  // namespace pp::runtime
