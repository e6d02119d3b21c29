// What placement is told of the future: how often the code around a launch will repeat it.
#pragma once

#include <cstdint>
#include <vector>

namespace pp::compiler {

class Outlook {
 public:
  explicit Outlook(uint64_t call_count);

  void enter_loop(int64_t bound);  // the most trips that it may make; negative if that is unknown
  void begin_trip(int64_t done, int64_t total);  // `total` is negative if the loop may end early
  void leave_loop() { loops_.pop_back(); }

  // Of all the loops around a launch, and of the calls, this trip included.
  double trip_count() const;
  // The most trips of any nest of bounded loops that this call has entered.
  double longest() const { return longest_; }
  // How many of the loops around a launch, from the innermost outwards, have just one trip.
  int single_trips() const { return loops_.back().single_trips; }

 private:
  struct Loop {
    double remaining = 1;
    double length = 1;
    int64_t bound = -1;
    int single_trips = 0;
  };

  std::vector<Loop> loops_;  // the calls themselves, then the loops around the launch
  double longest_ = 1;
};

}  // namespace pp::compiler
