// Private copies of the arrays that a loop only tallies into.
#pragma once

#include "schedule/builder.hpp"

namespace pp::compiler {

// Each group tallies in shared memory, and adds its copy to the array at the end.
void tally_per_group(Builder& builder, const Tally& tally, Stage& stage);

// Each lane or task tallies in scratch memory, without atomics. Gives the band that then merges the
// copies in a fixed order, and its loop over them.
std::pair<Band, SharedLoop> tally_per_worker(Builder& builder, const Tally& tally, Stage& stage);

}  // namespace pp::compiler
