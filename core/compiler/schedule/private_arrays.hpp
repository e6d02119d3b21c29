// Arrays that a nest declares: each lane, task or team that runs an iteration needs its own.
#pragma once

#include "schedule/builder.hpp"

namespace pp::compiler {

class Survey;
struct Leaning;

// Amends a decision so that it suits them. Where inner parallel loops share one, the outer loop's
// iterations become gangs: a group for each, with the array in its shared memory.
void provide_for_private_arrays(const Survey& survey, const Leaning& leaning, Decision& decision);

// Who has a copy: each of a group's lanes, or each of its teams.
struct Owners {
  int count = 1;  // in a group
  Expr own;       // the number of this lane's
  bool are_teams = false;
};

// Replaces the stage's Declare statements for `arrays` with storage.
void place_private_arrays(Builder& builder, Stage& stage, const VariableSet& arrays,
                          const Owners& owners);

// Those that the block declares outside the loops with these sites.
VariableSet declared_outside(const Block& block, const std::vector<int>& sites);

// What is kept beside the processor, for all of an owner's arrays together. The rest, and any of
// variable length, is in scratch memory.
constexpr int64_t kLaneArrayBytes = 2 << 10;
constexpr int64_t kTaskArrayBytes = 128 << 10;
constexpr int64_t kGroupArrayBytes = 32 << 10;  // for all its teams

}  // namespace pp::compiler
