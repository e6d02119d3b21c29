// Exchanges within a group. Every lane of the group must reach them.
#pragma once

#include "schedule/builder.hpp"

namespace pp::compiler {

// Combines the accumulators of each run of `lanes` adjacent lanes, always in the same order, and
// leaves the result in all of them.
Block combine_lanes(Builder& builder, const std::vector<Accumulator>& accumulators, int lanes,
                    int group_size);

// A place in the group, as an I64, that no other lane gets. Where the device can compare the keys
// of a sub-group, those that are equal get adjacent places. Only for devices with shuffles.
Expr place_among_equals(const Expr& key);

// One end of passing values through numbered places in shared memory.
struct Handover {
  std::vector<Variable> variables;
  Expr takes_part;
  Expr place;
};
Block hand_over(Builder& builder, const Handover& from, const Handover& to, int places);

}  // namespace pp::compiler
