// A launch that has been put off.
#pragma once

#include "run/launcher.hpp"

namespace pp::compiler {

// What became of one loop's launches, for its explanation.
struct Fate {
  size_t round = 0;  // the launches in a round, if they repeated
  bool was_replayed = false;
  const char* obstacle = nullptr;  // the first

  bool reads_neighbours = false;
  bool was_fused = false;  // with those of other steps
  std::string why_unfused;
};

// A launch but for its scalars. Its address is its identity.
struct Prepared {
  const Loop* loop;
  Rehearsal rehearsal;
  Fate* fate;
};

struct Queued {
  const Prepared* launch;
  double trip_count;
  uint64_t trips_done;  // of the outermost loop

  const Nest& nest() const { return launch->rehearsal.kernel->nest(); }
};

}  // namespace pp::compiler
