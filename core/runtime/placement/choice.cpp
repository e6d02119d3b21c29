#include "placement/choice.hpp"

#include "placement/forecast.hpp"

namespace pp::runtime {
namespace {

// Data that does not stay where it is put is tried there again only this much more slowly.
constexpr double kThrashingDamper = 16;

// Two routes to one piece of hardware mostly differ by noise.
constexpr double kRouteMargin = 0.1;

bool is_fresh(const Request& request) {
  return std::ranges::all_of(
      request.uses, [](const Use& use) { return use.is_mailbox || use.trail->used_on == kHost; });
}

// What shared memory costs at every launch away from its home.
double visit_seconds(const Use& use, const Profile& home, const Profile& away) {
  return (use.reads ? home.download(use.bytes) + away.upload(use.bytes) : 0) +
         (use.writes ? away.download(use.bytes) + home.upload(use.bytes) : 0);
}

void add_transfers(const Snapshot& snapshot, size_t rank, Estimate& estimate) {
  const auto& [request, site, company, profiles, prospects, forgone, rivals, incumbent] = snapshot;
  const Profile& profile = profiles[rank];
  const auto add_once = [&](double seconds, double horizon) {
    estimate.one_off_seconds += seconds;
    estimate.transfer_seconds += seconds / horizon;
  };
  double recurring = estimate.move.flow_seconds;
  for (size_t i = 0; i < snapshot.request.uses.size(); ++i) {
    const Use& use = request.uses[i];
    const Gap& gap = prospects[rank].gaps[i];
    if (gap.home != kHost) {
      recurring += gap.home == rank ? 0 : visit_seconds(use, profiles[gap.home], profile);
      continue;
    }
    double seconds = profile.upload(gap.upload);
    seconds += gap.holder != kHost ? profiles[gap.holder].download(gap.download) : 0;
    // What leaves the host is expected back. In company, the last to write it pays for that.
    const bool returns = use.is_borrowed || gap.upload > gap.download;
    if (returns && use.writes && !company.has_others()) {
      seconds += profile.download_after_wait(use.bytes);
    }
    add_once(seconds, horizon_of(request, site, use));
  }
  // Those that come along have at least so much data besides.
  if (const double extra = estimate.move.footprint - site.footprint;
      extra > 0 && incumbent != kHost && !is_fresh(request)) {
    add_once(profiles[incumbent].download(extra) + profile.upload(extra),
             horizon_of(request, site));
  }
  estimate.transfer_seconds += recurring;
  estimate.steady_seconds += recurring;
}

Estimate estimate_device(const Snapshot& snapshot, size_t rank) {
  const Site& site = snapshot.site;
  const Standing& standing = site.standings[rank];
  const Profile& profile = snapshot.profiles[rank];
  Estimate estimate{.move = snapshot.company.best_move(rank)};

  // A round that is split between devices cannot be replayed.
  estimate.run_seconds = estimate.move.is_split ? standing.single_seconds : site.run_seconds(rank);
  estimate.company_seconds = estimate.move.company_seconds;
  if (profile.model.hardware < snapshot.rivals.size()) {
    estimate.company_seconds += snapshot.rivals[profile.model.hardware];
  }
  estimate.steady_seconds = estimate.run_seconds + estimate.company_seconds;

  estimate.one_off_seconds = compile_owed(standing, profile) + estimate.move.compile_seconds;
  if (!snapshot.prospects[rank].is_started) {
    estimate.one_off_seconds += std::max(profile.startup() - snapshot.forgone_seconds[rank], 0.0);
  }
  estimate.startup_seconds = estimate.one_off_seconds / snapshot.request.trip_count;
  add_transfers(snapshot, rank, estimate);
  estimate.link_seconds = estimate.transfer_seconds;
  if (const std::optional<double> whole = recall(site, rank, profile, Measure::kLent);
      whole && site.is_lent && !snapshot.company.has_others()) {
    estimate.run_seconds = profile.model.in_place ? *whole : std::min(estimate.run_seconds, *whole);
    estimate.transfer_seconds = *whole - estimate.run_seconds;
  }

  const Samples& samples = standing.timings.kernel();
  estimate.roofline_seconds = profile.roofline(site.work);
  estimate.measured_seconds = samples.value() * growth_of(site.amount);
  estimate.samples = samples.count();
  return estimate;
}

const char* find_reason(const Estimate& loser, const Estimate& winner) {
  if (loser.total() < winner.total()) {
    return "its gain is within the margin";
  }
  const double startup = loser.startup_seconds - winner.startup_seconds;
  const double transfer = loser.transfer_seconds - winner.transfer_seconds;
  const double run = loser.run_seconds - winner.run_seconds;
  const double company = loser.company_seconds - winner.company_seconds;
  const double most = std::max({startup, transfer, run, company});
  if (most <= 0) {
    return "it is no faster";
  }
  if (most == run) {
    return "it runs this more slowly";
  }
  if (most == company) {
    return "other launches would finish later";
  }
  return most == transfer ? "moving the data costs too much" : "starting it costs too much";
}

// Starting sooner does not count: the earlier route's code would never reach the cache.
double route_margin(const Estimate& earlier, const Estimate& later, const Prospect& prospect) {
  const double head_start =
      prospect.is_started ? 0 : earlier.startup_seconds - later.startup_seconds;
  return kRouteMargin * (earlier.total() - earlier.company_seconds) + std::max(head_start, 0.0);
}

// The margin is a share of the work that would move, not of all that surrounds it.
bool is_worth_leaving(const Estimate& staying, const Estimate& leaving) {
  const double at_stake = staying.run_seconds + leaving.move.left_seconds;
  return leaving.total() < staying.total() - kSwitchMargin * at_stake;
}

}  // namespace

double horizon_of(const Request& request, const Site& site, const Use& use) {
  const auto so_far = static_cast<double>(std::min(site.launches, use.trail->age));
  if (use.trail->misses > 1) {
    return 1 + so_far / kThrashingDamper;
  }
  if (use.is_borrowed && request.trip_count > 1) {
    return request.trip_count;  // the loan ends with the loop
  }
  // It is expected to go on for as long again, so it moves once staying has cost as much.
  return std::max({request.trip_count, 1 + so_far, use.trail->age != 0 ? site.patience : 0});
}

double horizon_of(const Request& request, const Site& site) {
  double horizon = request.trip_count;
  for (const Use& use : request.uses) {
    horizon = use.is_mailbox ? horizon : std::max(horizon, horizon_of(request, site, use));
  }
  return horizon;
}

void give_reasons(std::span<Estimate> estimates, size_t winner) {
  for (Estimate& estimate : estimates) {
    if (estimate.refusal == nullptr) {
      estimate.reason = find_reason(estimate, estimates[winner]);
    }
  }
}

std::optional<size_t> choose(const Snapshot& snapshot, std::span<Estimate> estimates) {
  const auto is_shunned = [&](size_t rank) {
    return snapshot.site.launches < snapshot.site.standings[rank].shunned_until;
  };
  bool has_alternative = false;
  for (size_t rank = 0; rank < estimates.size(); ++rank) {
    has_alternative |= snapshot.prospects[rank].refusal == nullptr && !is_shunned(rank);
  }
  std::optional<size_t> best;
  for (size_t rank = 0; rank < estimates.size(); ++rank) {
    if (const char* refusal = snapshot.prospects[rank].refusal) {
      estimates[rank] = {.refusal = refusal, .reason = "it cannot serve"};
      continue;
    }
    // Finding out again would evict everything else.
    if (is_shunned(rank) && has_alternative) {
      estimates[rank] = {.refusal = "it has lately run out of memory", .reason = "it cannot serve"};
      continue;
    }
    estimates[rank] = estimate_device(snapshot, rank);
    const bool is_rival_route =
        best && snapshot.profiles[*best].model.hardware == snapshot.profiles[rank].model.hardware;
    const double margin =
        is_rival_route ? route_margin(estimates[*best], estimates[rank], snapshot.prospects[rank])
                       : 0;
    if (!best || estimates[rank].total() < estimates[*best].total() - margin) {
      best = rank;
    }
  }
  if (!best) {
    return best;
  }
  const char* reason = "the least predicted time";
  if (const uint32_t incumbent = snapshot.incumbent;
      incumbent != kHost && incumbent != *best && estimates[incumbent].refusal == nullptr &&
      !is_fresh(snapshot.request) && !is_worth_leaving(estimates[incumbent], estimates[*best])) {
    best = incumbent;
    reason = "no other gains enough to move";
  }
  give_reasons(estimates, *best);
  estimates[*best].reason = reason;
  return best;
}

}  // namespace pp::runtime
