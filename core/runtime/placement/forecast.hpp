// How long a site's launch will take on each device, if its data is there.
#pragma once

#include <optional>

#include "placement/site.hpp"

namespace pp::runtime {

// Fills in the seconds of the site's standings.
void forecast(Site& site, std::span<const Profile> profiles);

// In proportion to the nearest size that was measured on the device. 0 if none was.
double extrapolate(const KernelSites& kernel, size_t rank, const pp_work& work);

// The least that a trial could plausibly find `kernel_seconds` to be.
double hope_for(const Site& site, size_t rank, const Profile& profile, double optimism);

// How often the host waits after a launch.
double wait_rate(const Site& site);

// Whether fixed costs matter to it on the device.
bool is_short(const Site& site, size_t rank, const Profile& profile);

// A time of that measure, for so many times the work. Its fixed part does not grow.
double rescale(Measure measure, const Profile& profile, double seconds, double factor);

// What was measured, if more than once, at the size of the site's latest launch.
std::optional<double> recall(const Site& site, size_t rank, const Profile& profile,
                             Measure measure);

}  // namespace pp::runtime
