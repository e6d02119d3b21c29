#include "observe/observers.hpp"

#include <cmath>

#include "kernel/kernel.hpp"
#include "observe/nvtx.hpp"
#include "observe/subscribers.hpp"
#include "observe/trace.hpp"
#include "support/process.hpp"

namespace pp::runtime {
namespace {

pp_event describe_launch(pp_event_kind kind, const LaunchFacts& facts) {
  pp_event event = make_event(kind, facts.kernel.name().c_str());
  event.device = &facts.device;
  event.bytes = facts.bytes_moved;
  event.variant = facts.loaded.plan->name.c_str();
  event.is_trial = facts.is_trial ? 1 : 0;
  event.enqueued_ns = event.start_ns;
  event.resources = &facts.loaded.resources;
  const pp_launch_desc& desc = facts.desc;
  event.work = desc.work;
  for (size_t i = 0; desc.work.bytes == 0 && i < desc.argument_count; ++i) {
    event.work.bytes += static_cast<double>(desc.touches != nullptr ? desc.touches[i].size
                                                                    : desc.arguments[i].size);
  }
  return event;
}

// Waits for its time. The kernel may be gone by then.
class LaunchInFlight final : public SpanSink {
 public:
  LaunchInFlight(const pp_event& event, std::shared_ptr<Subscribers> subscribers,
                 std::shared_ptr<KernelTimes> times)
      : event_(event), subscribers_(std::move(subscribers)), times_(std::move(times)) {}

  void take(const Span& span, const Receiver& receiver) noexcept override {
    if (times_) {
      times_->take(span, receiver);
    }
    event_.name = name_.c_str();
    event_.variant = variant_.c_str();
    event_.resources = &resources_;
    event_.queue = span.queue;
    event_.start_ns = span.start_ns;
    event_.duration_ns = std::llround(span.seconds * 1e9);
    subscribers_->publish(event_);
  }

 private:
  pp_event event_;
  const std::string name_ = event_.name;
  const std::string variant_ = event_.variant;
  const pp_resources resources_ = *event_.resources;
  const std::shared_ptr<Subscribers> subscribers_;
  const std::shared_ptr<KernelTimes> times_;
};

void tell(Observers& observers, pp_event_kind kind, const char* name, Device* device,
          uint64_t bytes, Clock::time_point start) {
  if (observers.hears(kind)) {
    pp_event event = make_event(kind, name, start);
    event.device = device;
    event.bytes = bytes;
    observers.subscribers()->publish(event);
  }
}

}  // namespace

void KernelTimes::take(const Span& span, const Receiver& receiver) noexcept {
  const std::lock_guard lock(mutex_);
  seconds_[receiver.tag] += span.seconds;
}

double KernelTimes::total(const Device& device) {
  const std::lock_guard lock(mutex_);
  return seconds_[device.rank()];
}

Observers::Observers(const pp_context_desc& desc)
    : subscribers_(std::make_shared<Subscribers>()), kinds_(subscribers_->kinds()) {
  const std::string trace = desc.trace != nullptr ? desc.trace : environment("PP_TRACE");
  if (!trace.empty()) {
    subscribe_trace(*subscribers_, trace);
  }
  subscribe_nvtx(*subscribers_);
}

Observers::~Observers() {
  subscribers_->close();
}

void Observers::before(const LaunchFacts& facts, Receivers& receivers) {
  std::shared_ptr<KernelTimes> times = is_timed(facts.desc) ? facts.kernel.times() : nullptr;
  Receiver receiver{.sink = times, .tag = facts.device.rank(), .is_required = true};
  if (hears(PP_EVENT_LAUNCH)) {
    receiver.sink = std::make_shared<LaunchInFlight>(describe_launch(PP_EVENT_LAUNCH, facts),
                                                     subscribers_, std::move(times));
    receiver.needs_start = true;
  }
  if (receiver.sink) {
    receivers.add(std::move(receiver));
  }
  if (hears(PP_EVENT_ENTER)) {
    subscribers_->publish(describe_launch(PP_EVENT_ENTER, facts));
  }
}

void Observers::after(const LaunchFacts& facts) noexcept {
  if (hears(PP_EVENT_LEAVE)) {
    subscribers_->publish(describe_launch(PP_EVENT_LEAVE, facts));
  }
}

void Observers::before_peer_copy(Device& device, const Device& source, uint64_t bytes,
                                 Receivers& receivers) {
  if (hears(PP_EVENT_PEER_COPY)) {
    pp_event event = make_event(PP_EVENT_PEER_COPY, source.id().c_str());
    event.device = &device;
    event.bytes = bytes;
    event.enqueued_ns = event.start_ns;
    receivers.add({.sink = std::make_shared<LaunchInFlight>(event, subscribers_, nullptr),
                   .is_required = true,
                   .needs_start = true});
  }
}

void Observers::transferred(Device& device, Direction direction, uint64_t bytes,
                            Clock::time_point start) noexcept {
  const bool is_upload = direction == Direction::kUpload;
  tell(*this, is_upload ? PP_EVENT_UPLOAD : PP_EVENT_DOWNLOAD, is_upload ? "upload" : "download",
       &device, bytes, start);
}

void Observers::compiled(const std::string& target, Clock::time_point start) noexcept {
  tell(*this, PP_EVENT_COMPILE, target.c_str(), nullptr, 0, start);
}

void Observers::started(Device& device, Clock::time_point start) noexcept {
  tell(*this, PP_EVENT_STARTUP, "start-up", &device, 0, start);
}

void Observers::evicted(Device& device, uint64_t bytes, Clock::time_point start) noexcept {
  tell(*this, PP_EVENT_EVICTION, "eviction", &device, bytes, start);
}

}  // namespace pp::runtime
