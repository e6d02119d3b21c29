// What placement is told of the future: how often the code around a launch will repeat it, and what
// else each trip does, judged by the trip before.
#pragma once

#include <perfport/core.h>

#include <vector>

namespace pp::compiler {

class Outlook {
 public:
  explicit Outlook(uint64_t call_count);

  void enter_loop();
  void begin_trip(int64_t done, int64_t total);  // `total` is negative if the loop may end early
  void leave_loop() { loops_.pop_back(); }

  // Fills in the launch's trip count and company, and adds its work to the trips in progress.
  void add_launch(pp_launch_desc& launch);

  // For a launch that must run on the host's CPU, wherever the others go.
  void add_host_work(double bytes);

 private:
  struct Trip {
    double bytes = 0;
    double operations = 0;
    double fp64_operations = 0;
    double launches = 0;
    double host_bytes = 0;
    double parallelism = 0;  // the greatest
  };

  struct Loop {
    double remaining = 1;
    double length = 1;
    Trip current;
    Trip previous;
  };

  std::vector<Loop> loops_;  // the calls themselves, then the loops around the launch
};

}  // namespace pp::compiler
