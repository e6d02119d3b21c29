// The in-order queues that run a device's kernels, and the order between them.
//
// Work follows what it depends on into the same queue, where order is free. Events are recorded
// only to let another queue, or the host, wait for less than a whole queue. Nothing is polled: work
// counts as unfinished until the host has waited for it.
#pragma once

#include <perfport/plugin.h>

#include <atomic>
#include <mutex>

#include "device/horizon.hpp"

namespace pp::runtime {

class Device;

// Where a batch goes, and what it must follow.
struct Order {
  Horizon after;
  size_t queue = kMainQueue;
  bool is_long = false;     // unrelated work should not queue up behind it
  bool is_alone = false;    // it runs after all earlier kernels, and before all later ones
  bool is_barrier = false;  // and so for transfers too
  // An event before or after it lets others wait for what came so far, and not for what follows.
  bool marks_start = false;
  bool marks_end = false;
};

class Queues {
 public:
  explicit Queues(Device& device) : device_(device) {}

  void open();
  void open_peer_queue();  // unless it is open
  void close() noexcept;   // of an idle device, or after `open` has failed

  // The queue of the latest work in `after` that is worth following, or else the least busy one.
  // Races with other threads cost speed, and nothing else.
  void choose(Order& order) const {
    if (count_ > 1 && !is_shared()) {
      choose_among_several(order);
    }
  }
  // The application enqueues on the main queue from now on, so all kernels go there.
  void share_main() { is_shared_ = true; }
  bool is_shared() const { return is_shared_.load(std::memory_order_relaxed); }

  // For Device::Batch. No other batch can begin between the two.
  uint64_t begin(const Order& order);
  void end(uint64_t serial, bool marks) noexcept;
  // An empty batch on the main queue, which waits for nothing.
  uint64_t skip();
  // One that another device can wait for. Null if the batch has finished.
  pp_backend_event* event_after(uint64_t serial);
  pp_backend_queue* handle(uint64_t serial) const { return queues_[queue_of(serial)].handle; }

  uint64_t last(size_t queue) const { return queues_[queue].last.load(std::memory_order_acquire); }
  Horizon everything() const;
  uint64_t last_barrier() const { return barrier_.load(); }
  bool has_finished(uint64_t serial) const {
    return queues_[queue_of(serial)].finished.load() >= serial;
  }
  Horizon unfinished(Horizon work) const;
  // Whether long work stands behind the batch in its queue, and whether an event parts the two.
  bool is_followed(uint64_t serial) const;
  bool is_parted(uint64_t serial) const;

  // The host's waits, which take no lock.
  void wait(const Horizon& work);
  void finish(const Horizon& work);  // until its queues are idle
  void finish_unchecked() noexcept;  // after a fault

 private:
  // An event, and the last batch before it. It stays with one queue, so if it is recorded again
  // under a thread that waits for it, that thread only waits longer.
  struct Mark {
    pp_backend_event* event = nullptr;
    std::atomic<uint64_t> serial{0};
  };
  struct Queue {
    pp_backend_queue* handle = nullptr;
    std::atomic<uint64_t> last{0};  // these are all serials
    std::atomic<uint64_t> last_long{0};
    std::atomic<uint64_t> last_marked{0};
    std::atomic<uint64_t> finished{0};
    std::atomic<uint64_t> idle_after{0};
    std::array<std::atomic<uint64_t>, kQueues> awaited{};  // of each other queue
    std::array<Mark, 8> marks;
  };

  void choose_among_several(Order& order) const;
  size_t least_busy() const;
  void follow_others(size_t queue, const Order& order);
  void follow(size_t queue, uint64_t serial);
  const Mark* find_mark(uint64_t serial) const;
  const Mark& add_mark(Queue& queue);
  void try_mark(Queue& queue) noexcept;
  void finish(Queue& queue);

  Device& device_;
  std::atomic<size_t> count_{0};
  std::array<Queue, kQueues> queues_;
  std::atomic<bool> is_shared_{false};
  std::atomic<uint64_t> barrier_{0};

  std::mutex mutex_;  // held through a batch, and guards the rest
  uint64_t batches_ = 0;
  uint64_t last_alone_ = 0;
  uint64_t next_barrier_ = 0;  // becomes `barrier_` once it can be waited for
};

}  // namespace pp::runtime
