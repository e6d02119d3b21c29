#include "placement/forecast.hpp"

#include <climits>

namespace pp::runtime {
namespace {

// A lone sample is believed up to this many times what was expected, or to within this long.
constexpr double kCredibleSurprise = 8;
constexpr double kLongestHiccup = 50e-3;

bool is_measured(const Site& site, size_t rank) {
  return site.standings[rank].timings.kernel().count() != 0 && !site.standings[rank].is_cold;
}

double measured_seconds(const Site& site, size_t rank) {
  return site.standings[rank].timings.kernel().value() * growth_of(site.amount);
}

// How much slower than its roofline the site ran, leaving out what may be fixed costs and noise.
double excess(const Site& site, double seconds, const Profile& profile) {
  const double noise = profile.model.launch_seconds + profile.empty_span();
  return (seconds - noise) / std::max(profile.roofline(site.work), 1e-12);
}

// The same kernel's nearest size that was measured on the device.
const Site* find_neighbour(const Site& site, size_t rank) {
  const Site* nearest = nullptr;
  const auto distance = [&](const Site* other) {
    return std::max(other->key, site.key) - std::min(other->key, site.key);
  };
  for (const Site* other : site.kernel->sites) {
    if (other != &site && other->standings[rank].timings.kernel().count() > 1 &&
        (nearest == nullptr || distance(other) < distance(nearest))) {
      nearest = other;
    }
  }
  return nearest;
}

// Without samples of its own on the device.
double expect(const Site& site, size_t rank, std::span<const Profile> profiles) {
  const Profile& profile = profiles[rank];
  const double roofline = profile.roofline(site.work);
  if (const Site* neighbour = find_neighbour(site, rank)) {
    const double seconds = measured_seconds(*neighbour, rank);
    const double factor = excess(*neighbour, seconds, profile);
    // Caches flatter small sizes, so growing is never expected to beat the roofline.
    return neighbour->amount < site.amount
               ? std::max(seconds, roofline * std::max(factor, 1.0))
               : std::min(seconds, roofline * (factor > 0 ? factor : 1));
  }
  // Work that was underestimated for one device was underestimated for all.
  double least = 0;
  for (size_t other = 0; other < profiles.size(); ++other) {
    if (other != rank && is_measured(site, other)) {
      const double best =
          site.standings[other].timings.best * growth_of(site.amount);  // before any slowdown
      const double seconds = best > 0 ? best : measured_seconds(site, other);
      const double factor = std::max(excess(site, seconds, profiles[other]), 1.0);
      least = least == 0 ? factor : std::min(least, factor);
    }
  }
  return roofline * std::max(least, 1.0);
}

double kernel_seconds(const Site& site, size_t rank, std::span<const Profile> profiles) {
  const uint32_t count = site.standings[rank].timings.kernel().count();
  const double measured = measured_seconds(site, rank);
  if (count > 1) {
    return measured;
  }
  const double expected = expect(site, rank, profiles);
  if (!is_measured(site, rank)) {
    return expected;
  }
  const double credible = kCredibleSurprise * (expected + profiles[rank].model.launch_seconds);
  return std::max(std::min(measured, credible), measured - kLongestHiccup);
}

}  // namespace

double extrapolate(const KernelSites& kernel, size_t rank, const pp_work& work) {
  double seconds = 0;
  int nearest = INT_MAX;
  for (const Site* site : kernel.sites) {
    const int size = std::ilogb(amount_of(site->work));
    const int distance = std::abs(size - std::ilogb(amount_of(work)));
    if (is_measured(*site, rank) && distance < nearest) {
      nearest = distance;
      seconds =
          site->standings[rank].timings.kernel().value() * std::scalbn(amount_of(work), -size);
    }
  }
  return seconds;
}

double wait_rate(const Site& site) {
  if (site.is_awaited) {
    return 1;
  }
  // The host waits at least once, at the end.
  const double least = 1 / std::max(site.trip_count, static_cast<double>(site.launches) + 1);
  return site.waits.gap != 0 ? site.waits.rate(site.launches) : least;
}

double rescale(Measure measure, const Profile& profile, double seconds, double factor) {
  const double replay = profile.replay_seconds > 0 ? profile.replay_seconds : profile.launch();
  const double fixed = measure == Measure::kKernel     ? 0
                       : measure == Measure::kReplayed ? replay
                                                       : profile.round_trip();
  return std::min(seconds, fixed) + std::max(seconds - fixed, 0.0) * factor;
}

std::optional<double> recall(const Site& site, size_t rank, const Profile& profile,
                             Measure measure) {
  const Samples& samples = site.standings[rank].timings.of(measure);
  if (samples.count() < 2) {
    return std::nullopt;
  }
  // A stretch may have been short, or have had to make its graphs.
  const double seconds = measure == Measure::kReplayed ? samples.least() : samples.value();
  return rescale(measure, profile, seconds, growth_of(site.amount));
}

bool is_short(const Site& site, size_t rank, const Profile& profile) {
  constexpr double kLaunches = 40;
  return site.standings[rank].kernel_seconds < kLaunches * profile.model.launch_seconds;
}

namespace {

// While the queue is busy, the host's time and the device's overlap.
double queued_seconds(const Profile& profile, double kernel_seconds) {
  return std::max(profile.launch(), kernel_seconds + profile.empty_span() / 2);
}

double replayed_seconds(const Site& site, size_t rank, const Profile& profile) {
  const Standing& standing = site.standings[rank];
  // A single launch's time includes some of its way to the device, which a graph saves.
  const double in_graph = std::max(standing.kernel_seconds - profile.launch(),
                                   std::min(standing.kernel_seconds, profile.roofline(site.work)));
  const double guess = profile.replay_seconds > 0
                           ? profile.replay_seconds + in_graph
                           : queued_seconds(profile, standing.kernel_seconds);
  return recall(site, rank, profile, Measure::kReplayed).value_or(guess) +
         std::min(wait_rate(site), 1 / site.trip_count) * profile.round_trip();
}

double single_seconds(const Site& site, size_t rank, const Profile& profile) {
  const double kernel = site.standings[rank].kernel_seconds;
  double awaited = profile.round_trip() + kernel;
  if (is_short(site, rank, profile)) {
    awaited = recall(site, rank, profile, Measure::kAwaited).value_or(awaited);
  }
  return std::lerp(queued_seconds(profile, kernel), awaited, wait_rate(site));
}

}  // namespace

void forecast(Site& site, std::span<const Profile> profiles) {
  for (size_t rank = 0; rank < profiles.size(); ++rank) {
    Standing& standing = site.standings[rank];
    const Profile& profile = profiles[rank];
    standing.kernel_seconds = kernel_seconds(site, rank, profiles);
    // Plugins guess at the same hardware differently, and a rosier guess does not make it faster.
    const bool is_guessed_route = rank > 0 && !is_measured(site, rank) &&
                                  profiles[rank - 1].model.hardware == profile.model.hardware;
    if (is_guessed_route) {
      standing.kernel_seconds =
          std::max(standing.kernel_seconds, site.standings[rank - 1].kernel_seconds);
    }
    standing.single_seconds = single_seconds(site, rank, profile);
    standing.replayed_seconds = replayed_seconds(site, rank, profile);
    if (is_guessed_route && !site.standings[rank - 1].is_refused) {
      const Standing& earlier = site.standings[rank - 1];
      standing.single_seconds = std::max(standing.single_seconds, earlier.single_seconds);
      standing.replayed_seconds = std::max(standing.replayed_seconds, earlier.replayed_seconds);
    }
  }
}

double hope_for(const Site& site, size_t rank, const Profile& profile, double optimism) {
  const Standing& standing = site.standings[rank];
  const double lowest = std::min(standing.kernel_seconds, profile.roofline(site.work));
  if (!standing.timings.kernel().is_enough()) {
    return lowest / optimism;
  }
  // It may have been busy with something else then.
  return std::min<double>(lowest, standing.timings.best * growth_of(site.amount));
}

}  // namespace pp::runtime
