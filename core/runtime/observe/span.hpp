// Who wants to know how long some queued work takes.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <span>

namespace pp::runtime {

// By the device's clock.
struct Span {
  double seconds = 0;
};

struct Receiver;

// It is called late, on any thread and under other locks, so it takes only locks of its own. The
// device holds it until then, so it must not keep the context alive.
class SpanSink {
 public:
  virtual ~SpanSink() = default;
  virtual void take(const Span& span, const Receiver& receiver) noexcept = 0;
  // The span could not be measured.
  virtual void miss(const Receiver& /*receiver*/) noexcept {}
};

struct Receiver {
  std::shared_ptr<SpanSink> sink;
  uint64_t tag = 0;  // these two are the sink's own
  double amount = 0;
  bool is_required = false;  // worth a wait, and a failure to time it fails the launch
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
