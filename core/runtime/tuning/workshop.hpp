// Has a lineup's rivals proposed and compiled, off the launching thread.
#pragma once

#include "tuning/lineup.hpp"
#include "tuning/race.hpp"

namespace pp::runtime {

// One thread at a time may use it. The destructor waits for the compiles that have begun.
class Workshop {
 public:
  Workshop(Lineup& lineup, const pp_launch_desc& launch);

  // Begins the compiles that `allowance` pays for, in seconds since the start, and never waits.
  // Gives whether all are done.
  bool advance(double allowance);
  // Does all the rest, on every core.
  void finish();

  // The rest is for when all is done. Entrant 0 is the first plan.
  Table table();
  const LoadedPlan& plan(size_t entrant);

 private:
  struct Rival {
    std::shared_ptr<const Plan> plan;
    const LoadedPlan* loaded = nullptr;
    std::string flaw;
    double seconds = 0;
    std::unique_ptr<Job> job;  // last, since it writes to the rest
  };

  void list_rivals(void* kept);
  void begin(Rival& rival);

  Lineup& lineup_;
  std::vector<Rival> rivals_;
  std::string proposal_flaw_;
  Job proposal_;  // fills those two
};

}  // namespace pp::runtime
