#include "exec/outlook.hpp"

#include <algorithm>
#include <utility>

namespace pp::compiler {

Outlook::Outlook(uint64_t call_count) {
  const auto calls = static_cast<double>(std::max<uint64_t>(call_count, 1));
  loops_.push_back({calls, calls});
}

void Outlook::enter_loop() {
  loops_.emplace_back();
}

void Outlook::begin_trip(int64_t done, int64_t total) {
  Loop& loop = loops_.back();
  // A loop of unknown length is expected to go on for as long again. It then moves to a better
  // device once the time lost by staying has reached the cost of moving.
  loop.length = static_cast<double>(total < 0 ? 2 * done + 1 : total);
  loop.remaining = loop.length - static_cast<double>(done);
  loop.previous = std::exchange(loop.current, {});
}

void Outlook::add_launch(pp_launch_desc& launch) {
  const pp_work& work = launch.work;
  launch.trip_count = 1;
  for (Loop& loop : loops_) {
    launch.trip_count = (launch.trip_count - 1) * loop.length + loop.remaining;
    loop.current.bytes += work.bytes;
    loop.current.operations += work.operations;
    loop.current.fp64_operations += work.fp64_operations;
    loop.current.launches += 1;
    loop.current.parallelism = std::max(loop.current.parallelism, work.parallelism);
  }
  const Loop& innermost = loops_.back();
  const Trip& trip = innermost.previous.launches >= innermost.current.launches ? innermost.previous
                                                                               : innermost.current;
  launch.other_launches = trip.launches - 1;
  launch.host_bytes = trip.host_bytes;
  if (launch.other_launches > 0) {
    launch.other_work = {
        std::max(trip.bytes - work.bytes, 0.0), std::max(trip.operations - work.operations, 0.0),
        std::max(trip.fp64_operations - work.fp64_operations, 0.0), trip.parallelism};
  }
}

void Outlook::add_host_work(double bytes) {
  for (Loop& loop : loops_) {
    loop.current.host_bytes += bytes;
  }
}

}  // namespace pp::compiler
