// Whether to run a site on a device that is predicted to lose, to find out if it does.
#pragma once

#include "placement/choice.hpp"

namespace pp::runtime {

// The first is dropped.
constexpr uint32_t kTrialLaunches = Samples::kEnough + 1;

// A trial ends at the first launch that takes this many times what the best device would.
constexpr double kHopeless = 4;

// One that might win, if the site has run long enough to afford the trial.
std::optional<size_t> find_affordable_trial(const Snapshot& snapshot,
                                            std::span<const Estimate> estimates, size_t best);

// Whether tuning ahead should time the device: it lacks samples, and might win, here or with its
// data in place.
bool is_owed_trial(const Snapshot& snapshot, std::span<const Estimate> estimates, size_t best,
                   size_t rank);

// Whether what matters of the site on a device is the time of its replays.
bool needs_replays(const Site& site, size_t rank, const Profile& profile);

}  // namespace pp::runtime
