#include "run/outlook.hpp"

#include <algorithm>

namespace pp::compiler {

Outlook::Outlook(uint64_t call_count) {
  const auto calls = static_cast<double>(std::max<uint64_t>(call_count, 1));
  loops_.push_back({calls, calls});
}

void Outlook::enter_loop(int64_t bound) {
  loops_.push_back({.bound = bound, .single_trips = bound == 1 ? single_trips() + 1 : 0});
}

void Outlook::begin_trip(int64_t done, int64_t total) {
  Loop& loop = loops_.back();
  // A loop of unknown length is expected to go on for as long again. It then moves to a better
  // device once the time lost by staying has reached the cost of moving.
  loop.length = static_cast<double>(total < 0 ? 2 * done + 1 : total);
  loop.remaining = loop.length - static_cast<double>(done);
  if (done == 0 && loop.bound > 0) {
    double trips = 1;
    for (size_t depth = 1; depth < loops_.size(); depth++) {
      const Loop& around = loops_[depth];
      trips *= around.bound > 0 ? static_cast<double>(around.bound) : around.length;
    }
    longest_ = std::max(longest_, trips);
  }
}

double Outlook::trip_count() const {
  double count = 1;
  for (const Loop& loop : loops_) {
    count = (count - 1) * loop.length + loop.remaining;
  }
  return count;
}

}  // namespace pp::compiler
