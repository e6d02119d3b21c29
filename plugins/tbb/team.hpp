#pragma once

#include <perfport/base.h>

#include <memory>
#include <string>

namespace pp::tbb {

struct Job {
  pp_c_entry entry = nullptr;
  void* const* bindings = nullptr;
  const void* scalars = nullptr;
  int64_t groups = 0;
};

// Runs jobs on the calling thread and oneTBB's workers.
//
// Each thread has a share of the groups, the same from one job to the next, so data stays in its
// cache as under a static schedule. One that runs out takes from the far end of the others' shares,
// which evens out unequal groups and covers for a worker that is late or never comes. Workers stay
// for a moment after a job, so that a sequence of short loops spawns no tasks.
//
// Every other job goes through the shares backwards. Where a share outgrows the cache, a thread
// then starts with the data that the last job left there.
class Team {
 public:
  static std::string library_version();

  // Returns when every group has run, in the default floating-point mode. One call at a time.
  void run(const Job& job);

 private:
  class Board;
  std::shared_ptr<Board> board_;  // made by the first parallel job; workers may outlive the team
};

}  // namespace pp::tbb
