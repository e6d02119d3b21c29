// The C API of timing and watching.
#include "boundary.hpp"
#include "observe/subscribers.hpp"

using namespace pp::runtime;

struct pp_subscription {
  std::shared_ptr<Subscribers> subscribers;
  size_t number = 0;
};

namespace {

struct NamedRange {
  NamedRange* outer;
  size_t depth;
  std::shared_ptr<Subscribers> subscribers;
  std::string name;
  Clock::time_point start;
};

// It has no destructor, since ranges may come and go while a thread or the program exits.
struct OpenRanges {
  size_t depth;
  NamedRange* watched;  // the innermost of those that anyone listened for as they began
};
thread_local OpenRanges open_ranges;

}  // namespace

pp_status pp_kernel_get_seconds(pp_kernel* kernel, pp_device* device, double* seconds) {
  return guarded([&] {
    object(kernel).context().check_owns(object(device));
    object(device).timer().flush();
    output(seconds) = object(kernel).times()->total(object(device));
  });
}

int64_t pp_now_ns() {
  return nanoseconds(Clock::now());
}

pp_status pp_context_subscribe(pp_context* context, const pp_subscriber* subscriber,
                               pp_subscription** subscription) {
  return guarded([&] {
    const pp_subscriber wish = read_sized(subscriber, "pp_subscriber");
    require(wish.notify != nullptr, "the subscriber's notify is NULL");
    pp_subscription*& result = output(subscription);
    auto made = std::make_unique<pp_subscription>();
    made->subscribers = object(context).observers().subscribers();
    // The first event may come from another thread at once, and its callback may want the handle.
    const auto pause = made->subscribers->pause();
    made->number =
        made->subscribers->add(wish.kinds != 0 ? wish.kinds : kLastingEvents,
                               [wish](const pp_event& event) { wish.notify(wish.user, &event); });
    result = made.release();
  });
}

void pp_subscription_release(pp_subscription* subscription) {
  if (subscription != nullptr && !forked_after_start()) {
    subscription->subscribers->remove(subscription->number);
    delete subscription;
  }
}

pp_status pp_range_begin(pp_context* context, const char* name) {
  return guarded([&] {
    const Observers& observers = object(context).observers();
    require(name != nullptr, "the range's name is NULL");
    OpenRanges& open = open_ranges;
    if (observers.hears(PP_EVENT_RANGE | PP_EVENT_ENTER | PP_EVENT_LEAVE)) {
      open.watched =
          new NamedRange{open.watched, open.depth, observers.subscribers(), name, Clock::now()};
      observers.subscribers()->publish(make_event(PP_EVENT_ENTER, name));
    }
    ++open.depth;
  });
}

pp_status pp_range_end() {
  return guarded([&] {
    OpenRanges& open = open_ranges;
    require(open.depth > 0, "this thread has no range to end");
    --open.depth;
    if (open.watched != nullptr && open.watched->depth == open.depth) {
      const std::unique_ptr<NamedRange> range(std::exchange(open.watched, open.watched->outer));
      range->subscribers->publish(make_event(PP_EVENT_LEAVE, range->name.c_str()));
      range->subscribers->publish(make_event(PP_EVENT_RANGE, range->name.c_str(), range->start));
    }
  });
}
