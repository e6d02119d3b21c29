// Copies, fills, dispatches and events. This queue does its work at once; a real one enqueues it.
#include <atomic>
#include <cfenv>
#include <chrono>
#include <cstring>

#include "parts.hpp"

namespace skeleton {
namespace {

using Clock = std::chrono::steady_clock;

class Event final : public sdk::Event {
 public:
  void mark() { reached_ = Clock::now(); }

  void wait() override {}  // DRIVER: block until the queue has reached the event

  bool reached() override { return true; }  // DRIVER: ask whether it has, without blocking

  double seconds_since(sdk::Event& start) override {
    // DRIVER: the time between two events, by the device's clock.
    const Clock::time_point earlier = static_cast<Event&>(start).reached_;
    return std::chrono::duration<double>(reached_.load() - earlier).count();
  }

 private:
  std::atomic<Clock::time_point> reached_;
};

// DRIVER: hold a stream here.
class Queue final : public sdk::Queue {
 public:
  void finish() override {}           // DRIVER: block until the stream is idle
  void wait(sdk::Event&) override {}  // DRIVER: hold the stream's later work for the event

  void record(sdk::Event& event) override {
    static_cast<Event&>(event).mark();  // DRIVER: enqueue the event
  }

  void copy(const pp_copy& copy) override {
    char* to = sdk::address_of(copy.destination);
    const char* from = sdk::address_of(copy.source);
    for (uint64_t row = 0; row < copy.rows; ++row) {
      // DRIVER: enqueue the copy. An end whose `memory` is null is on the host.
      std::memcpy(to + row * copy.destination.pitch, from + row * copy.source.pitch,
                  copy.row_bytes);
    }
  }

  void fill(sdk::Memory& memory, uint64_t offset, uint64_t size, uint8_t byte) override {
    // DRIVER: enqueue the fill.
    std::memset(static_cast<char*>(memory.native()) + offset, byte, size);
  }

  void dispatch(const pp_dispatch& dispatch) override {
    addresses_.clear();
    for (const pp_binding& binding : std::span(dispatch.bindings, dispatch.binding_count)) {
      addresses_.push_back(sdk::address_of(binding));  // with its origin
    }
    const pp_c_entry entry = sdk::object_of<Function>(dispatch.function).entry;
    const uint64_t groups = dispatch.groups[0] * dispatch.groups[1] * dispatch.groups[2];

    // DRIVER: in place of the rest, enqueue the kernel with the addresses and the block of scalars.
    std::fenv_t hosts_mode;  // It may flush subnormals, and a kernel must not.
    std::fegetenv(&hosts_mode);
    std::fesetenv(FE_DFL_ENV);
    entry(addresses_.data(), dispatch.scalars, 0, static_cast<int64_t>(groups));
    std::fesetenv(&hosts_mode);
  }

  pp_status run_native(sdk::NativeBody body, void* user) override {
    return body(user, nullptr);  // DRIVER: make it current, and pass the stream
  }

 private:
  std::vector<void*> addresses_;  // kept, so that a warm dispatch allocates nothing
};

}  // namespace

std::unique_ptr<sdk::Queue> make_queue() {
  return std::make_unique<Queue>();
}

std::unique_ptr<sdk::Event> make_event() {
  return std::make_unique<Event>();
}

}  // namespace skeleton
