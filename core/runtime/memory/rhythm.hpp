// When a buffer is likely to be used next, counted in launches. Eviction takes the buffer that is
// furthest off. Going by age alone would, in a sweep that does not fit, always take the next one.
#pragma once

#include <cstdint>

namespace pp::runtime {

class Rhythm {
 public:
  void note_use(uint64_t tick) {
    if (last_ != 0 && tick > last_) {
      const uint64_t gap = tick - last_;
      (2 * gap > period_ ? period_ : burst_) = gap;
    }
    last_ = tick;
  }

  // From the launch that has the tick `now`.
  double launches_until_use(uint64_t now) const {
    const uint64_t age = now > last_ ? now - last_ : 0;
    if (age <= 1) {
      return -1;  // its kernel is probably still running
    }
    for (const uint64_t gap : {burst_, period_}) {
      if (age <= gap) {
        return static_cast<double>(gap - age);
      }
    }
    // With no pattern to go by, the oldest goes first. It is discounted, since in a second sweep
    // the buffers that have had one use are about to have another.
    return 0.75 * static_cast<double>(age);
  }

 private:
  uint64_t last_ = 0;
  uint64_t period_ = 0;  // the gap between sweeps
  uint64_t burst_ = 0;   // a shorter one, between uses within a sweep
};

}  // namespace pp::runtime
