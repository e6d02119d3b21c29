// A loop of launches: rounds that are placed launch by launch, and between them rounds that are
// replayed.
#pragma once

#include <perfport/loop.h>

#include <vector>

#include "kernel/kernel.hpp"

namespace pp::runtime {

// A checked pp_loop_desc.
class Loop {
 public:
  explicit Loop(const pp_loop_desc& desc);

  size_t size() const { return steps_.size(); }  // of a round
  Kernel& kernel(size_t step) const { return *steps_[step].kernel; }

  // The step's launch in that round. The next call for the step changes it in place.
  const pp_launch_desc& launch(size_t step, uint64_t round);

  // Whether the scalars stay the same from `first` for `count` rounds.
  bool are_alike(uint64_t first, uint64_t count) const;
  // From that round on, in this call and after it.
  double expected_rounds(uint64_t round) const;

 private:
  struct Entry {
    Kernel* kernel;
    const pp_launch_desc* given;
    pp_launch_desc launch;
    size_t scalars_offset;
    double first_trip_count;
  };

  std::vector<Entry> steps_;
  const std::byte* const scalars_;
  const double trips_per_round_;
  size_t round_bytes_ = 0;  // of scalars
};

void launch_loop(const pp_loop_desc& desc);

}  // namespace pp::runtime
