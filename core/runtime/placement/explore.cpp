#include "placement/explore.hpp"

#include "placement/forecast.hpp"

namespace pp::runtime {
namespace {

// Of a site's run time. It halves with each trial that a device loses.
constexpr double kExplorationShare = 0.03;
// How many times too high a forecast may be, while running and while tuning ahead.
constexpr double kOptimism = 3;
constexpr double kOptimismAhead = 8;

// What the estimate's run would shrink to, as a share of it.
double hoped_share(const Snapshot& snapshot, size_t rank, double optimism) {
  const Site& site = snapshot.site;
  const Profile& profile = snapshot.profiles[rank];
  const Standing& standing = site.standings[rank];
  const double saved = standing.kernel_seconds - hope_for(site, rank, profile, optimism);
  const double seconds = site.run_seconds(rank);
  const double least = site.is_replayed && profile.replay_seconds > 0
                           ? profile.replay_seconds
                           : std::lerp(profile.launch(), profile.round_trip(), wait_rate(site));
  return seconds > 0 ? std::min(std::max(seconds - saved, least) / seconds, 1.0) : 1;
}

// Those that would come along are taken to be misjudged alike.
double hoped_saving(const Estimate& estimate, double share) {
  return (estimate.run_seconds + estimate.move.moved_seconds) * (1 - share);
}

}  // namespace

std::optional<size_t> find_affordable_trial(const Snapshot& snapshot,
                                            std::span<const Estimate> estimates, size_t best) {
  const Site& site = snapshot.site;
  const Estimate& winner = estimates[best];
  for (size_t rank = 0; rank < estimates.size(); ++rank) {
    const Estimate& estimate = estimates[rank];
    if (rank == best || estimate.refusal != nullptr) {
      continue;
    }
    const double launches =
        is_short(site, rank, snapshot.profiles[rank]) ? kTrialLimit : kTrialLaunches;
    // The data must come back too, if the device loses.
    const double loss = std::max(estimate.steady_seconds - winner.steady_seconds, 0.0);
    const double price =
        2 * estimate.one_off_seconds + launches * snapshot.profiles[rank].round_trip() +
        std::max(loss, launches * std::min(loss, kHopeless * winner.steady_seconds));
    const int failures = site.standings[rank].timings.failed_trials;
    if (std::ldexp(price, failures) > kExplorationShare * site.unspent_seconds) {
      continue;
    }
    const double hoped = estimate.total() - estimate.startup_seconds -
                         hoped_saving(estimate, hoped_share(snapshot, rank, kOptimism));
    const double margin = kSwitchMargin * (winner.run_seconds + estimate.move.left_seconds);
    if (hoped < winner.total() - margin) {
      return rank;
    }
  }
  return std::nullopt;
}

bool is_owed_trial(const Snapshot& snapshot, std::span<const Estimate> estimates, size_t best,
                   size_t rank) {
  const Site& site = snapshot.site;
  const Standing& standing = site.standings[rank];
  const Timings& timings = standing.timings;
  const bool is_known = timings.of(measure_for(site, rank, snapshot.profiles[rank])).is_enough() &&
                        timings.is_provisional == 0;
  const Estimate& estimate = estimates[rank];
  if (estimate.refusal != nullptr || is_known || standing.was_tried) {
    return false;
  }
  const double share = hoped_share(snapshot, rank, kOptimismAhead);
  const auto is_no_faster = [&](const Estimate& other) {
    return other.refusal != nullptr || share * estimate.run_seconds <= other.run_seconds;
  };
  return rank == best || std::ranges::all_of(estimates, is_no_faster) ||
         estimate.total() - estimate.startup_seconds - hoped_saving(estimate, share) -
                 estimate.transfer_seconds / 2 <
             estimates[best].total() - estimates[best].startup_seconds;
}

Measure measure_for(const Site& site, size_t rank, const Profile& profile) {
  if (site.is_lent && !has_partners(site)) {
    return Measure::kLent;
  }
  if (!is_short(site, rank, profile)) {
    return Measure::kKernel;
  }
  if (site.is_replayed) {
    return Measure::kReplayed;
  }
  return wait_rate(site) == 1 ? Measure::kAwaited : Measure::kKernel;
}

}  // namespace pp::runtime
