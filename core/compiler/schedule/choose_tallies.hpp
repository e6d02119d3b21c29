// Where the updates of histograms and array reductions go, on devices that run groups of lanes.
#pragma once

#include "schedule/survey.hpp"

namespace pp::compiler {

// For updates of a whole row of each tally, as in `sums[c * d + j] += x`. Lanes run along the row,
// so each needs a copy of one column only.
std::optional<Decision> choose_striped_tallies(const Survey& survey, const Leaning& leaning);

// For bursts of additions to arrays that are too large for shared memory, as in a mesh's edges or
// the deposition of particles.
std::optional<Decision> choose_staged_tallies(const Survey& survey, const Leaning& leaning,
                                              int64_t workers);

// Places each tally, and fits the size and the number of groups to that. Gives whether each lane
// has a copy of its own, so that those must not change.
bool place_tallies(const Survey& survey, const Leaning& leaning, Decision& decision);

}  // namespace pp::compiler
