// Those who listen to a context. Subscriptions, open ranges and launches in flight share this, so
// none of them keeps the context alive.
#pragma once

#include <perfport/observe.h>

#include <atomic>
#include <functional>
#include <mutex>
#include <vector>

#include "observe/span.hpp"

namespace pp::runtime {

constexpr pp_event_kind kLastingEvents = (PP_EVENT_ENTER - 1) | PP_EVENT_PEER_COPY;

// Something that this thread has been doing since `start`.
pp_event make_event(pp_event_kind kind, const char* name, Clock::time_point start) noexcept;
// The same, for this instant.
pp_event make_event(pp_event_kind kind, const char* name) noexcept;

class Subscribers {
 public:
  using Listener = std::function<void(const pp_event&)>;

  size_t add(pp_event_kind kinds, Listener listener);
  void remove(size_t number) noexcept;
  // Removes all, for good.
  void close() noexcept;
  // No other thread publishes while the result lives.
  auto pause() { return std::unique_lock(mutex_); }

  const std::atomic<pp_event_kind>& kinds() const { return kinds_; }
  void publish(const pp_event& event) noexcept;

 private:
  struct Entry {
    pp_event_kind kinds;  // 0: the place is free
    std::shared_ptr<const Listener> listener;
  };

  std::recursive_mutex mutex_;  // listeners may add and remove
  std::vector<Entry> entries_;
  std::atomic<pp_event_kind> kinds_{0};
};

}  // namespace pp::runtime
