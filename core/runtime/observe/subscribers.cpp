#include "observe/subscribers.hpp"

#include <unistd.h>

#include <algorithm>

#include "support/log.hpp"

namespace pp::runtime {

pp_event make_event(pp_event_kind kind, const char* name) noexcept {
  static constexpr pp_resources kUnknown = PP_INIT(pp_resources);
  return {.struct_size = sizeof(pp_event),
          .kind = kind,
          .name = name,
          .thread = static_cast<uint64_t>(gettid()),
          .start_ns = nanoseconds(Clock::now()),
          .variant = "",
          .resources = &kUnknown};
}

pp_event make_event(pp_event_kind kind, const char* name, Clock::time_point start) noexcept {
  pp_event event = make_event(kind, name);
  event.duration_ns = event.start_ns - nanoseconds(start);
  event.start_ns = nanoseconds(start);
  return event;
}

size_t Subscribers::add(pp_event_kind kinds, Listener listener) {
  Entry entry{kinds, std::make_shared<const Listener>(std::move(listener))};
  const std::lock_guard lock(mutex_);
  const auto number =
      static_cast<size_t>(std::ranges::find(entries_, 0U, &Entry::kinds) - entries_.begin());
  entries_.resize(std::max(entries_.size(), number + 1));
  entries_[number] = std::move(entry);
  kinds_ |= kinds;
  return number;
}

void Subscribers::remove(size_t number) noexcept {
  const std::lock_guard lock(mutex_);
  entries_[number] = {};
  pp_event_kind kinds = 0;
  for (const Entry& entry : entries_) {
    kinds |= entry.kinds;
  }
  kinds_ = kinds;
}

void Subscribers::close() noexcept {
  for (size_t number = 0; number < entries_.size(); ++number) {
    remove(number);
  }
}

void Subscribers::publish(const pp_event& event) noexcept {
  const std::lock_guard lock(mutex_);
  // By number, and with a reference of its own, since a listener may change the list.
  for (size_t i = 0, count = entries_.size(); i < count; ++i) {
    if ((entries_[i].kinds & event.kind) != 0) {
      const std::shared_ptr<const Listener> listener = entries_[i].listener;
      try {
        (*listener)(event);
      } catch (...) {
        log_text(PP_LOG_WARNING, "a subscriber threw an exception");
      }
    }
  }
}

}  // namespace pp::runtime
