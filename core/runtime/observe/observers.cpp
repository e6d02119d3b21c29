#include "observe/observers.hpp"

#include "kernel/kernel.hpp"

namespace pp::runtime {

void KernelTimes::take(const Span& span, const Receiver& receiver) noexcept {
  const std::lock_guard lock(mutex_);
  seconds_[receiver.tag] += span.seconds;
}

double KernelTimes::total(const Device& device) {
  const std::lock_guard lock(mutex_);
  return seconds_[device.rank()];
}

void Observers::before(const LaunchFacts& facts, Receivers& receivers) {
  receivers.add({.sink = facts.kernel.times(), .tag = facts.device.rank(), .is_required = true});
}

}  // namespace pp::runtime
