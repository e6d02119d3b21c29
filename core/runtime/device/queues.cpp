#include "device/queues.hpp"

#include "device/device.hpp"
#include "support/log.hpp"

namespace pp::runtime {

void Queues::open() {
  // One kernel already has all of a CPU's cores.
  for (const size_t wanted = device_.in_place() ? 1 : kKernelQueues; count_ < wanted; ++count_) {
    queues_[count_].handle = device_.create_queue();
  }
  for (size_t i = 0; i < count_; ++i) {
    device_.timer().open(queues_[i].handle);
  }
}

void Queues::open_peer_queue() {
  const std::lock_guard lock(mutex_);
  if (count_ == kPeerQueue) {
    queues_[kPeerQueue].handle = device_.create_queue();
    device_.timer().open(queues_[kPeerQueue].handle);
    ++count_;
  }
}

void Queues::close() noexcept {
  for (; count_ > 0; --count_) {
    Queue& queue = queues_[count_ - 1];
    for (const Mark& mark : queue.marks) {
      if (mark.event != nullptr) {
        device_.plugin().event_destroy(mark.event);
      }
    }
    device_.plugin().queue_destroy(queue.handle);
  }
}

// ---- Choosing a queue ----

void Queues::choose_among_several(Order& order) const {
  uint64_t leader = 0;
  for (const uint64_t serial : std::span(order.after.serials).first<kKernelQueues>()) {
    if (serial > leader && !has_finished(serial) && !is_parted(serial)) {
      leader = serial;
    }
  }
  if (leader != 0) {
    order.queue = queue_of(leader);
  } else if (const uint64_t barrier = barrier_; has_finished(barrier) || is_parted(barrier)) {
    order.queue = least_busy();
    order.marks_start = order.is_long;
  }
}

size_t Queues::least_busy() const {
  size_t oldest = kMainQueue;
  for (size_t i = 0; i < kKernelQueues; ++i) {
    if (has_finished(queues_[i].last_long)) {
      return i;
    }
    oldest = queues_[i].last_long < queues_[oldest].last_long ? i : oldest;
  }
  return oldest;
}

bool Queues::is_followed(uint64_t serial) const {
  return serial < queues_[queue_of(serial)].last_long.load(std::memory_order_relaxed);
}

bool Queues::is_parted(uint64_t serial) const {
  const Mark* mark = is_followed(serial) ? find_mark(serial) : nullptr;
  return mark != nullptr && is_followed(mark->serial);
}

Horizon Queues::everything() const {
  Horizon work;
  for (size_t i = 0; i < kQueues; ++i) {
    work.serials[i] = last(i);
  }
  return work;
}

Horizon Queues::unfinished(Horizon work) const {
  for (uint64_t& serial : work.serials) {
    serial = has_finished(serial) ? 0 : serial;
  }
  return work;
}

// ---- Batches ----

uint64_t Queues::begin(const Order& order) {
  std::unique_lock lock(mutex_);
  const size_t index = is_shared() ? kMainQueue : order.queue;
  const uint64_t serial = ++batches_ * kSerialStep + index;
  if (count_ > 1) {
    Queue& queue = queues_[index];
    if (order.marks_start) {
      try_mark(queue);
    }
    follow_others(index, order);
    if (order.is_long) {
      queue.last_long.store(serial, std::memory_order_relaxed);
    }
    last_alone_ = order.is_alone ? serial : last_alone_;
  }
  if (order.is_barrier) {
    next_barrier_ = serial;
  }
  lock.release();
  return serial;
}

void Queues::end(uint64_t serial, bool marks) noexcept {
  Queue& queue = queues_[queue_of(serial)];
  queue.last.store(serial, std::memory_order_release);
  if (serial == next_barrier_) {
    barrier_ = serial;
  }
  if (marks) {
    try_mark(queue);
  }
  mutex_.unlock();
}

uint64_t Queues::skip() {
  const std::lock_guard lock(mutex_);
  return queues_[kMainQueue].last = ++batches_ * kSerialStep + kMainQueue;
}

pp_backend_event* Queues::event_after(uint64_t serial) {
  const std::lock_guard lock(mutex_);
  if (has_finished(serial)) {
    return nullptr;
  }
  const Mark* found = find_mark(serial);
  return (found != nullptr ? *found : add_mark(queues_[queue_of(serial)])).event;
}

// Copies from peers go on beside a kernel that runs alone.
void Queues::follow_others(size_t queue, const Order& order) {
  Horizon after = order.after;
  after.add(queue == kPeerQueue ? barrier_.load() : last_alone_);
  for (size_t other = 0; other < kQueues; ++other) {
    const bool follows_all = other == kPeerQueue ? order.is_barrier : order.is_alone;
    const uint64_t serial = follows_all ? last(other) : after.serials[other];
    if (other != queue && serial > queues_[queue].awaited[other] && !has_finished(serial)) {
      follow(queue, serial);
    }
  }
}

void Queues::follow(size_t queue, uint64_t serial) {
  const Mark* found = find_mark(serial);
  const Mark& mark = found != nullptr ? *found : add_mark(queues_[queue_of(serial)]);
  device_.check_queue(device_.plugin().queue_wait(queues_[queue].handle, mark.event),
                      "ordering its queues");
  queues_[queue].awaited[queue_of(serial)] = mark.serial.load();
}

// The first one after the batch.
const Queues::Mark* Queues::find_mark(uint64_t serial) const {
  const Queue& queue = queues_[queue_of(serial)];
  if (queue.last_marked < serial) {
    return nullptr;
  }
  const Mark* first = nullptr;
  for (const Mark& mark : queue.marks) {
    if (mark.serial >= serial && (first == nullptr || mark.serial < first->serial)) {
      first = &mark;
    }
  }
  return first;
}

const Queues::Mark& Queues::add_mark(Queue& queue) {
  // An event that has been passed, before one that has yet to be made, before the oldest.
  Mark& mark = *std::ranges::min_element(queue.marks, {}, [&](const Mark& each) {
    return each.event == nullptr ? 1 : has_finished(each.serial) ? 0 : each.serial.load();
  });
  const pp_plugin& plugin = device_.plugin();
  if (mark.event == nullptr) {
    device_.check(plugin.event_create(device_.handle(), 0, &mark.event), "creating an event");
  }
  device_.check_queue(plugin.event_record(queue.handle, mark.event), "ordering its queues");
  mark.serial = queue.last.load();
  queue.last_marked = queue.last.load();
  return mark;
}

// For a mark that only saves time. A fault is kept for whatever next uses the device.
void Queues::try_mark(Queue& queue) noexcept {
  try {
    if (queue.last_marked < queue.last && !has_finished(queue.last)) {
      add_mark(queue);
    }
  } catch (const std::exception& error) {
    log_text(PP_LOG_DEBUG, error.what());
  }
}

// ---- The host's waits ----

void Queues::wait(const Horizon& work) {
  for (const uint64_t serial : work.serials) {
    if (has_finished(serial)) {
      continue;
    }
    Queue& queue = queues_[queue_of(serial)];
    const Mark* mark = find_mark(serial);
    const uint64_t marked = mark != nullptr ? mark->serial.load() : 0;
    if (mark == nullptr || marked == queue.last) {
      finish(queue);
      continue;
    }
    device_.check_wait(device_.plugin().event_wait(mark->event));
    raise_to(queue.finished, marked);
  }
}

void Queues::finish(const Horizon& work) {
  for (size_t i = 0; i < count_; ++i) {
    if (queues_[i].idle_after < work.serials[i]) {
      finish(queues_[i]);
    }
  }
}

void Queues::finish(Queue& queue) {
  const uint64_t serial = queue.last;
  Horizon awaited;
  std::ranges::copy(queue.awaited, awaited.serials.begin());
  device_.check_wait(device_.plugin().queue_finish(queue.handle));
  raise_to(queue.finished, serial);
  raise_to(queue.idle_after, serial);
  for (const uint64_t other : awaited.serials) {
    raise_to(queues_[queue_of(other)].finished, other);
  }
}

void Queues::finish_unchecked() noexcept {
  for (size_t i = 0; i < count_; ++i) {
    device_.plugin().queue_finish(queues_[i].handle);
  }
}

}  // namespace pp::runtime
