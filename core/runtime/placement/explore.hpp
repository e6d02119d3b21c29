// Whether to run a site on a device that is predicted to lose, to find out if it does.
#pragma once

#include "placement/choice.hpp"

namespace pp::runtime {

// The first is dropped.
constexpr uint32_t kTrialLaunches = Samples::kEnough + 1;
// Short launches get more, to warm the device up. A trial gives up on samples that do not come.
constexpr uint32_t kTrialLimit = 12;

// A trial ends at the first launch that takes this many times what the best device would.
constexpr double kHopeless = 4;

// One that might win, if the site has run long enough to afford the trial.
std::optional<size_t> find_affordable_trial(const Snapshot& snapshot,
                                            std::span<const Estimate> estimates, size_t best);

// Whether tuning ahead should time the device: it has not yet, and the device might win, here or
// with its data in place.
bool is_owed_trial(const Snapshot& snapshot, std::span<const Estimate> estimates, size_t best,
                   size_t rank);

// The one that says most about the site's launches as they are now.
Measure measure_for(const Site& site, size_t rank, const Profile& profile);

}  // namespace pp::runtime
