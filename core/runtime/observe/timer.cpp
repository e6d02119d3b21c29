#include "observe/timer.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "context.hpp"
#include "support/log.hpp"

namespace pp::runtime {
namespace {

// Spans in flight on one queue. Past the first figure only those that are required are timed, and
// past the second, which is about where drivers make a launch wait too, the oldest is awaited.
constexpr size_t kUsualDepth = 32;
constexpr size_t kGreatestDepth = 1024;

// More than two crystal clocks drift apart.
constexpr double kDrift = 1e-4;

bool any(const Receivers& receivers, bool Receiver::*wish) {
  return std::ranges::any_of(receivers.all(), wish);
}

}  // namespace

struct Timer::Slot {
  pp_backend_event* begin = nullptr;
  pp_backend_event* end = nullptr;
  uint64_t serial = 0;
  int64_t enqueued_ns = 0;
  Receivers receivers;
};

// One queue's spans, which end in order.
struct Timer::Lane {
  Slot& at(size_t age) { return ring[(oldest + age) % ring.size()]; }

  pp_backend_queue* queue;
  uint32_t index;
  std::vector<Slot> ring{kUsualDepth};
  size_t oldest = 0;
  size_t in_flight = 0;
  // The queue's latest point that has a place on the host's clock.
  pp_backend_event* anchor = nullptr;
  int64_t anchor_ns = 0;
};

Timer::Timer(Device& device) : device_(device) {}

Timer::~Timer() = default;

void Timer::open(pp_backend_queue* queue) noexcept {
  try {
    const std::lock_guard lock(mutex_);
    Lane& lane = lane_of(queue);
    if (device_.context().observers().hears(PP_EVENT_LAUNCH)) {
      // An empty queue passes it at once. Its first launch may have a long wait for other work.
      create(lane.anchor);
      const int64_t now = nanoseconds(Clock::now());
      record(queue, lane.anchor);
      lane.anchor_ns = now;
    }
  } catch (const std::exception& error) {
    log_text(PP_LOG_DEBUG, error.what());
  }
}

bool Timer::begin(pp_backend_queue* queue, const Receivers& receivers) {
  const std::lock_guard lock(mutex_);
  const bool is_required = any(receivers, &Receiver::is_required);
  try {
    collect_ended();
    Lane& lane = lane_of(queue);
    if (!make_room(lane, is_required)) {
      return false;
    }
    Slot& next = lane.at(lane.in_flight);
    create(next.begin);
    create(next.end);
    next.enqueued_ns = any(receivers, &Receiver::needs_start) ? nanoseconds(Clock::now()) : 0;
    record(queue, next.begin);
    return true;
  } catch (const Error&) {
    if (is_required || device_.failed()) {
      throw;
    }
    return false;
  }
}

void Timer::end(pp_backend_queue* queue, uint64_t serial, const Receivers& receivers) {
  const std::lock_guard lock(mutex_);
  try {
    Lane& lane = lane_of(queue);
    Slot& next = lane.at(lane.in_flight);
    record(queue, next.end);
    next.serial = serial;
    next.receivers = receivers;
    ++lane.in_flight;
  } catch (const Error& error) {
    if (any(receivers, &Receiver::is_required)) {
      missed_ = error;
    }
  }
}

void Timer::poll() noexcept {
  try {
    const std::lock_guard lock(mutex_);
    collect_ended();
  } catch (const std::exception& error) {
    log_text(PP_LOG_DEBUG, error.what());
  }
}

void Timer::flush() {
  const std::lock_guard lock(mutex_);
  for (Lane& lane : lanes_) {
    while (lane.in_flight > 0) {
      collect_oldest(lane);
    }
  }
  if (const std::optional<Error> missed = std::exchange(missed_, std::nullopt)) {
    throw Error(*missed);
  }
}

void Timer::close() noexcept {
  poll();
  const auto destroy = [&](pp_backend_event* event) {
    if (event != nullptr) {
      device_.plugin().event_destroy(event);
    }
  };
  for (const Lane& lane : lanes_) {
    destroy(lane.anchor);
    for (const Slot& slot : lane.ring) {
      destroy(slot.begin);
      destroy(slot.end);
    }
  }
  lanes_.clear();
}

Timer::Lane& Timer::lane_of(pp_backend_queue* queue) {
  const auto found = std::ranges::find(lanes_, queue, &Lane::queue);
  return found != lanes_.end()
             ? *found
             : lanes_.emplace_back(Lane{queue, static_cast<uint32_t>(lanes_.size())});
}

bool Timer::make_room(Lane& lane, bool is_required) {
  if (!is_required) {
    return lane.in_flight < kUsualDepth;
  }
  if (lane.in_flight == kGreatestDepth) {
    collect_oldest(lane);
  } else if (lane.in_flight == lane.ring.size()) {
    std::vector<Slot> wider(2 * lane.in_flight);
    for (size_t age = 0; age < lane.in_flight; ++age) {
      wider[age] = std::move(lane.at(age));
    }
    lane.ring = std::move(wider);
    lane.oldest = 0;
  }
  return true;
}

void Timer::create(pp_backend_event*& event) {
  if (event == nullptr) {
    device_.check(device_.plugin().event_create(device_.handle(), 1, &event), "creating a timer");
  }
}

void Timer::record(pp_backend_queue* queue, pp_backend_event* event) {
  device_.check_queue(device_.plugin().event_record(queue, event), "timing a launch");
}

double Timer::seconds_between(pp_backend_event* first, pp_backend_event* second) {
  double seconds = 0;
  device_.check_queue(device_.plugin().event_seconds(first, second, &seconds), "timing a launch");
  return seconds;
}

bool Timer::has_ended(const Slot& slot) {
  int32_t reached = device_.has_finished(slot.serial) ? 1 : 0;
  if (reached == 0 && device_.plugin().event_query != nullptr) {
    device_.check_queue(device_.plugin().event_query(slot.end, &reached), "timing a launch");
  }
  return reached != 0;
}

void Timer::collect_ended() {
  for (Lane& lane : lanes_) {
    while (lane.in_flight > 0 && !device_.failed() && has_ended(lane.at(0))) {
      collect_oldest(lane);
    }
  }
}

void Timer::collect_oldest(Lane& lane) {
  Slot& oldest = lane.at(0);
  lane.oldest = (lane.oldest + 1) % lane.ring.size();
  --lane.in_flight;
  const Receivers receivers = std::exchange(oldest.receivers, {});
  Span span{.queue = lane.index};
  try {
    device_.check_queue(device_.plugin().event_wait(oldest.end), "waiting for a launch");
    span.seconds = seconds_between(oldest.begin, oldest.end);
    if (any(receivers, &Receiver::needs_start)) {
      span.start_ns = place(lane, oldest, span.seconds);
    }
  } catch (const Error& error) {
    if (any(receivers, &Receiver::is_required)) {
      missed_ = error;
    }
    if (device_.failed()) {
      throw;
    }
    return;
  }
  for (const Receiver& receiver : receivers.all()) {
    receiver.sink->take(span, receiver);
  }
}

// A device's clock gives only distances, so each span is placed after the one before. It began no
// sooner than it was enqueued, which is nearly exact whenever the queue was idle. Gaps are taken a
// little short, so that drift leads towards that bound and is corrected by it.
int64_t Timer::place(Lane& lane, Slot& slot, double seconds) {
  const int64_t duration = std::llround(seconds * 1e9);
  int64_t start = slot.enqueued_ns;
  if (lane.anchor_ns != 0) {
    const double gap = seconds_between(lane.anchor, slot.begin) * (1 - kDrift);
    const int64_t latest = nanoseconds(Clock::now()) - duration;
    const int64_t chained = std::min<int64_t>(lane.anchor_ns + std::llround(gap * 1e9), latest);
    start = std::max({start, chained, lane.anchor_ns + 1});
  }
  std::swap(lane.anchor, slot.end);
  lane.anchor_ns = start + duration;
  return start;
}

}  // namespace pp::runtime
