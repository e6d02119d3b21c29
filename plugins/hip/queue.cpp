#include "queue.hpp"

#include <algorithm>

#include "foreign.hpp"
#include "module.hpp"

namespace pp::hip {
namespace {

constexpr uint64_t kMaxPitch = INT32_MAX;

class Event final : public sdk::Event {
 public:
  Event(const Context& context, bool timed) : context_(context) {
    // Without the release, the host might not see what was written to visible memory.
    const unsigned flags = hipEventReleaseToSystem | (timed ? 0 : hipEventDisableTiming);
    context_.call("creating an event", &Driver::event_create, &handle_, flags);
  }

  ~Event() override { context_.release(&Driver::event_destroy, handle_); }

  static hipEvent_t handle(sdk::Event& event) { return static_cast<Event&>(event).handle_; }

  void wait() override { context_.call("waiting for an event", &Driver::event_wait, handle_); }

  bool reached() override {
    const Context::Scope scope(context_);
    const Driver& api = context_.api();
    const hipError_t result = api.event_query(handle_);
    if (result == hipErrorNotReady) {
      api.ignore(result);
      return false;
    }
    api.check(result, "querying an event");
    return true;
  }

  double seconds_since(sdk::Event& start) override {
    float milliseconds = 0;
    context_.call("reading an event's time", &Driver::event_milliseconds, &milliseconds,
                  handle(start), handle_);
    return 1e-3 * milliseconds;
  }

 private:
  const Context& context_;
  hipEvent_t handle_ = nullptr;
};

class Queue final : public sdk::Queue {
 public:
  // Non-blocking, so that it and the program's null stream never wait for each other.
  explicit Queue(const Context& context) : context_(context) {
    context_.call("creating a stream", &Driver::stream_create, &stream_, hipStreamNonBlocking);
  }

  ~Queue() override { context_.release(&Driver::stream_destroy, stream_); }

  void finish() override {
    context_.call("waiting for the device", &Driver::stream_finish, stream_);
  }

  void record(sdk::Event& event) override {
    context_.call("recording an event", &Driver::event_record, Event::handle(event), stream_);
  }

  void wait(sdk::Event& event) override {
    context_.call("waiting for an event", &Driver::stream_wait, stream_, Event::handle(event), 0);
  }

  // The runtime tells each end's kind from its address. Visible memory is the host's to it.
  void copy(const pp_copy& copy) override {
    const auto& [to, from] = std::tie(copy.destination, copy.source);
    const bool reaches_device = to.memory != nullptr || from.memory != nullptr;
    if (copy.rows > 1 && reaches_device && std::max(to.pitch, from.pitch) <= kMaxPitch) {
      return context_.call("copying rows", &Driver::copy_rows, sdk::address_of(to), to.pitch,
                           sdk::address_of(from), from.pitch, copy.row_bytes, copy.rows,
                           hipMemcpyDefault, stream_);
    }
    for (uint64_t row = 0; row < copy.rows; ++row) {
      context_.call("copying", &Driver::copy, sdk::address_of(to) + row * to.pitch,
                    sdk::address_of(from) + row * from.pitch, copy.row_bytes, hipMemcpyDefault,
                    stream_);
    }
  }

  void fill(sdk::Memory& memory, uint64_t offset, uint64_t size, uint8_t byte) override {
    context_.call("filling memory", &Driver::fill, static_cast<char*>(memory.native()) + offset,
                  byte, size, stream_);
  }

  void dispatch(const pp_dispatch& dispatch) override {
    const Context::Scope scope(context_);
    sdk::object_of<Function>(dispatch.function).launch(dispatch, stream_);
  }

  pp_status run_native(sdk::NativeBody body, void* user) override {
    const Context::Scope scope(context_);
    return body(user, stream_);
  }

  void wait_stream(void* stream) override { order(checked_stream(context_, stream), stream_); }
  void signal_stream(void* stream) override { order(stream_, checked_stream(context_, stream)); }
  void* stream() override { return stream_; }

 private:
  // A wait keeps the recording that it saw, so one event serves every time.
  void order(hipStream_t earlier, hipStream_t later) {
    context_.call("recording an event", &Driver::event_record, Event::handle(handover_), earlier);
    context_.call("waiting for an event", &Driver::stream_wait, later, Event::handle(handover_), 0);
  }

  const Context& context_;
  Event handover_{context_, false};
  hipStream_t stream_ = nullptr;
};

}  // namespace

std::unique_ptr<sdk::Queue> create_queue(const Context& context) {
  return std::make_unique<Queue>(context);
}

std::unique_ptr<sdk::Event> create_event(const Context& context, bool timed) {
  return std::make_unique<Event>(context, timed);
}

}  // namespace pp::hip
