// Watching a context. observe.h says what a listener may do, and on which threads it runs.
#ifndef PERFPORT_CPP_OBSERVE_HPP
#define PERFPORT_CPP_OBSERVE_HPP

#include <perfport/observe.h>

#include <perfport/cpp/context.hpp>

namespace pp {

// Calls `listener` with each event for as long as it lives:
//   pp::Subscription watching(context, [&](const pp_event& event) { ... }, PP_EVENT_LAUNCH);
template <typename Listener>
class Subscription {
 public:
  Subscription(const Context& context, Listener listener, pp_event_kind kinds = 0)
      : listener_(std::move(listener)) {
    const auto notify = [](void* self, const pp_event* event) {
      static_cast<Subscription*>(self)->listener_(*event);
    };
    const pp_subscriber subscriber = {sizeof subscriber, notify, this, kinds};
    check(pp_context_subscribe(context.get(), &subscriber, &raw_));
  }
  Subscription(const Subscription&) = delete;
  Subscription& operator=(const Subscription&) = delete;
  ~Subscription() { pp_subscription_release(raw_); }

 private:
  Listener listener_;
  pp_subscription* raw_ = nullptr;
};

// Names the rest of a scope in traces and profilers.
class NamedRange {
 public:
  NamedRange(const Context& context, const char* name) {
    check(pp_range_begin(context.get(), name));
  }
  NamedRange(const NamedRange&) = delete;
  NamedRange& operator=(const NamedRange&) = delete;
  ~NamedRange() { pp_range_end(); }
};

}  // namespace pp

#endif
