// Who wants to know how long some queued work takes.
#pragma once

#include <array>
#include <chrono>
#include <cstdint>
#include <memory>
#include <span>

namespace pp::runtime {

using Clock = std::chrono::steady_clock;

inline int64_t nanoseconds(Clock::time_point time) {
  return std::chrono::nanoseconds(time.time_since_epoch()).count();
}

struct Span {
  double seconds = 0;  // by the device's clock
  uint32_t queue = 0;
  int64_t start_ns = 0;  // on the host's clock, if a receiver needs it
};

struct Receiver;

// It is called late, on any thread and under other locks, so it takes only locks of its own. The
// device holds it until then, so it must not keep the context alive.
class SpanSink {
 public:
  virtual ~SpanSink() = default;
  virtual void take(const Span& span, const Receiver& receiver) noexcept = 0;
};

struct Receiver {
  std::shared_ptr<SpanSink> sink;
  uint64_t tag = 0;  // these two are the sink's own
  double amount = 0;
  bool is_required = false;  // worth a wait, and a failure to time it fails the launch
  bool needs_start = false;
};

// One pair of events serves them all: placement, tuning, the caller and the observers.
class Receivers {
 public:
  void add(Receiver receiver) { items_.at(count_++) = std::move(receiver); }
  std::span<const Receiver> all() const { return {items_.data(), count_}; }

 private:
  std::array<Receiver, 4> items_;
  size_t count_ = 0;
};

}  // namespace pp::runtime
