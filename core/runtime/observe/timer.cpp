#include "observe/timer.hpp"

#include <algorithm>
#include <utility>

#include "device/device.hpp"
#include "support/log.hpp"

namespace pp::runtime {
namespace {

bool is_required(const Receivers& receivers) {
  return std::ranges::any_of(receivers.all(), &Receiver::is_required);
}

void miss(const Receivers& receivers) {
  for (const Receiver& receiver : receivers.all()) {
    receiver.sink->miss(receiver);
  }
}

}  // namespace

bool Timer::begin(pp_backend_queue* queue, const Receivers& receivers) {
  const std::lock_guard lock(mutex_);
  try {
    collect_ended();
    if (ended_ - collected_ == ring_.size()) {
      if (!is_required(receivers)) {
        miss(receivers);
        return false;
      }
      collect_oldest();
    }
    Slot& next = slot(ended_);
    for (pp_backend_event** event : {&next.begin, &next.end}) {
      if (*event == nullptr) {
        device_.check(device_.plugin().event_create(device_.handle(), 1, event),
                      "creating a timer");
      }
    }
    record(queue, next.begin);
    return true;
  } catch (const Error&) {
    miss(receivers);
    if (is_required(receivers) || device_.failed()) {
      throw;
    }
    return false;
  }
}

void Timer::end(pp_backend_queue* queue, uint64_t serial, const Receivers& receivers) {
  const std::lock_guard lock(mutex_);
  try {
    Slot& next = slot(ended_);
    record(queue, next.end);
    next.serial = serial;
    next.receivers = receivers;
    ++ended_;
  } catch (const Error& error) {
    miss(receivers);
    if (is_required(receivers)) {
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
  while (collected_ < ended_) {
    collect_oldest();
  }
  if (const std::optional<Error> missed = std::exchange(missed_, std::nullopt)) {
    throw Error(*missed);
  }
}

void Timer::close() noexcept {
  poll();
  for (Slot& each : ring_) {
    for (pp_backend_event* event : {each.begin, each.end}) {
      if (event != nullptr) {
        device_.plugin().event_destroy(event);
      }
    }
    each = {};
  }
}

void Timer::record(pp_backend_queue* queue, pp_backend_event* event) {
  device_.check_queue(device_.plugin().event_record(queue, event), "timing a launch");
}

bool Timer::has_ended(const Slot& slot) {
  int32_t reached = device_.has_finished(slot.serial) ? 1 : 0;
  if (reached == 0 && device_.plugin().event_query != nullptr) {
    device_.check_queue(device_.plugin().event_query(slot.end, &reached), "timing a launch");
  }
  return reached != 0;
}

void Timer::collect_ended() {
  while (collected_ < ended_ && !device_.failed() && has_ended(slot(collected_))) {
    collect_oldest();
  }
}

void Timer::collect_oldest() {
  Slot& oldest = slot(collected_++);
  const Receivers receivers = std::exchange(oldest.receivers, {});
  Span span;
  try {
    device_.check_queue(device_.plugin().event_wait(oldest.end), "waiting for a launch");
    device_.check_queue(device_.plugin().event_seconds(oldest.begin, oldest.end, &span.seconds),
                        "timing a launch");
  } catch (const Error& error) {
    miss(receivers);
    if (is_required(receivers)) {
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

}  // namespace pp::runtime
