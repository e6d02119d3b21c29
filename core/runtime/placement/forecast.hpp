// How long a site's launch will take on each device, if its data is there.
#pragma once

#include "placement/site.hpp"

namespace pp::runtime {

// Fills in the seconds of the site's standings.
void forecast(Site& site, std::span<const Profile> profiles);

// The least that a trial could plausibly find `kernel_seconds` to be.
double hope_for(const Site& site, size_t rank, const Profile& profile, double optimism);

// A launch and the wait that may follow it, for a kernel that takes so long.
double single_seconds(const Site& site, const Profile& profile, double kernel_seconds);

}  // namespace pp::runtime
