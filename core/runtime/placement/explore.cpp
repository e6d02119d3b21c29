#include "placement/explore.hpp"

#include "placement/forecast.hpp"

namespace pp::runtime {
namespace {

// Of a site's run time. It halves with each trial that a device loses.
constexpr double kExplorationShare = 0.03;
// How many times too high a forecast may be, while running and while tuning ahead.
constexpr double kOptimism = 3;
constexpr double kOptimismAhead = 8;

// The least that a trial could plausibly find the launch to take. What was measured earlier may
// have been measured while the device was busy.
double hoped_run(const Snapshot& snapshot, size_t rank, double optimism) {
  const Site& site = snapshot.site;
  const Profile& profile = snapshot.profiles[rank];
  const double kernel = hope_for(site, rank, profile, optimism);
  if (site.is_replayed && profile.replay_seconds > 0) {
    return profile.replay_seconds + kernel;
  }
  return std::lerp(std::max(profile.launch(), kernel), profile.round_trip() + kernel,
                   wait_rate(site));
}

// The same for the estimate's sum, without start-up. Those that would come along are taken to be
// misjudged alike.
double hoped_total(const Snapshot& snapshot, size_t rank, const Estimate& estimate,
                   double optimism) {
  const Profile& profile = snapshot.profiles[rank];
  const double run = std::min(hoped_run(snapshot, rank, optimism), estimate.run_seconds);
  const double saved_share = estimate.run_seconds > 0 ? 1 - run / estimate.run_seconds : 0;

  const double bytes = snapshot.site.footprint;
  const double measured = profile.upload(bytes) + profile.download(bytes);
  const double stated =
      profile.launch() + profile.round_trip() + 2 * bytes / profile.model.link_bytes_per_second;
  const double link_share =
      std::min(measured > stated ? stated / measured : 1, kOptimism / optimism);
  return run + std::min(estimate.link_seconds * link_share, estimate.transfer_seconds) +
         estimate.company_seconds - saved_share * estimate.move.moved_seconds;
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
    const int failures = site.standings[rank].failed_trials;
    if (std::ldexp(price, failures) > kExplorationShare * site.unspent_seconds) {
      continue;
    }
    const double hoped = hoped_total(snapshot, rank, estimate, kOptimism);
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
  const auto measure = static_cast<size_t>(measure_for(site, rank, snapshot.profiles[rank]));
  const Estimate& estimate = estimates[rank];
  if (estimate.refusal != nullptr || standing.was_tried.at(measure)) {
    return false;
  }
  const double run = hoped_run(snapshot, rank, kOptimismAhead);
  const auto is_no_faster = [&](const Estimate& other) {
    return other.refusal != nullptr || run <= other.run_seconds;
  };
  return rank == best || std::ranges::all_of(estimates, is_no_faster) ||
         hoped_total(snapshot, rank, estimate, kOptimismAhead) <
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
