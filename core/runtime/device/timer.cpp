#include "device/timer.hpp"

#include <utility>

namespace pp::runtime {

Timer::~Timer() {
  for (const Span& each : ring_) {
    for (pp_backend_event* event : {each.begin, each.end}) {
      if (event != nullptr) {
        device_.drain();
        device_.plugin().event_destroy(event);
      }
    }
  }
}

void Timer::begin(const Device::Batch& batch) {
  const std::lock_guard lock(mutex_);
  if (ended_ - collected_ == ring_.size()) {
    collect_oldest();
  }
  Span& next = span(ended_);
  for (pp_backend_event** event : {&next.begin, &next.end}) {
    if (*event == nullptr) {
      device_.check(device_.plugin().event_create(device_.handle(), 1, event), "creating a timer");
    }
  }
  record(batch, next.begin);
}

void Timer::end(const Device::Batch& batch) {
  const std::lock_guard lock(mutex_);
  try {
    record(batch, span(ended_).end);
    ++ended_;
  } catch (const Error& error) {
    missed_ = error;
  }
}

double Timer::total_seconds() {
  const std::lock_guard lock(mutex_);
  if (const std::optional<Error> missed = std::exchange(missed_, std::nullopt)) {
    throw Error(*missed);
  }
  while (collected_ < ended_) {
    collect_oldest();
  }
  return seconds_;
}

void Timer::record(const Device::Batch& batch, pp_backend_event* event) {
  device_.check_queue(device_.plugin().event_record(batch.queue(), event), "timing a launch");
}

void Timer::collect_oldest() {
  const Span& oldest = span(collected_);
  double seconds = 0;
  device_.check_queue(device_.plugin().event_wait(oldest.end), "waiting for a launch");
  device_.check_queue(device_.plugin().event_seconds(oldest.begin, oldest.end, &seconds),
                      "timing a launch");
  seconds_ += seconds;
  ++collected_;
}

}  // namespace pp::runtime
