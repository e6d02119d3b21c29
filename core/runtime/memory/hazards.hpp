// Which queued work reads and writes which bytes of one copy of a buffer. The list has a fixed
// size: when it is full, old entries merge, which can add a wait and never drops one.
#pragma once

#include <span>

#include "device/queues.hpp"
#include "memory/range_set.hpp"

namespace pp::runtime {

class Hazards {
 public:
  // Adds to `after` the work that this access must follow.
  void collect(Range range, bool writes, Horizon& after) const {
    for (const Entry& entry : std::span(entries_.data(), count_)) {
      if ((writes || entry.writes) && entry.range.overlaps(range)) {
        after.add(entry.serial);
      }
    }
  }

  void add(Range range, bool writes, uint64_t serial, const Queues& queues) {
    const Entry added{range, serial, writes};
    for (Entry& entry : std::span(entries_.data(), count_)) {
      if (entry.is_like(added) && range.contains(entry.range) && entry.serial <= serial) {
        entry = added;
        return;
      }
    }
    append(added, queues);
  }

 private:
  struct Entry {
    Range range;
    uint64_t serial = 0;
    bool writes = false;

    // Then the later of the two can stand for both.
    bool is_like(const Entry& other) const {
      return writes == other.writes && queue_of(serial) == queue_of(other.serial);
    }
  };
  static constexpr size_t kCapacity = 16;
  static_assert(kCapacity > 2 * kQueues, "a full list must have two entries that are alike");

  void append(const Entry& added, const Queues& queues);
  void merge_oldest();

  size_t count_ = 0;
  std::array<Entry, kCapacity> entries_;
};

}  // namespace pp::runtime
