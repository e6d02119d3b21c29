// Marks off the stretches of a function that are checked as one: each loop that a device runs, or
// several neighbours if they may run fused.
#pragma once

#include <deque>

#include "analysis/outline.hpp"

namespace pp::compiler::checking {

struct Stretch {
  Block block;
  std::vector<Position> loops;
  // The Inspect before it shows these two lists, and that after it shows the third.
  std::vector<Variable> inputs;
  std::vector<Variable> counters;  // of the host's loops around it
  std::vector<Variable> outputs;
};

struct Checkpoint {
  size_t stretch = 0;
  bool is_before = false;
};
Checkpoint checkpoint_of(const Stmt& request);

struct Instrumented {
  Block body;
  std::deque<Stretch> stretches;
};
Instrumented instrument(const Program& program);

}  // namespace pp::compiler::checking
