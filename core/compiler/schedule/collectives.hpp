// Exchanges within a group. Every lane of the group must reach them.
#pragma once

#include "schedule/builder.hpp"

namespace pp::compiler {

// Combines the accumulators of each run of `lanes` adjacent lanes, always in the same order, and
// leaves the result in all of them.
Block combine_lanes(Builder& builder, const std::vector<Accumulator>& accumulators, int lanes,
                    int group_size);

// One end of passing values through numbered places in shared memory.
struct Handover {
  std::vector<Variable> variables;
  Expr takes_part;
  Expr place;
};
Block hand_over(Builder& builder, const Handover& from, const Handover& to, int places);

}  // namespace pp::compiler
