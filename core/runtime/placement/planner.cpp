// The planner's work at every launch, replay and wait. What it does only now and then is in
// review.cpp and sampling.cpp.
#include "placement/planner.hpp"

#include <bit>
#include <utility>

#include "placement/forecast.hpp"

namespace pp::runtime {

Planner::Planner(std::vector<Profile> profiles, Now now, std::atomic<int64_t>& trials_left)
    : profiles_(std::move(profiles)),
      now_(now),
      trials_left_(trials_left),
      forgone_seconds_(profiles_.size()) {}

// ---- Sites ----

Site& Planner::site_of(KernelSites& kernel, const pp_work& work) {
  const uint32_t key = key_of(work);
  if (kernel.latest != nullptr && kernel.latest->key == key) {
    return *kernel.latest;
  }
  if (const auto known = std::ranges::find(kernel.sites, key, &Site::key);
      known != kernel.sites.end()) {
    return *(kernel.latest = *known);
  }
  if (spare_sites_.empty()) {
    sites_.push_back(std::make_unique<Site>(Site{.index = static_cast<uint32_t>(sites_.size())}));
    spare_sites_.reserve(sites_.capacity());  // so that retiring cannot fail
    spare_sites_.push_back(sites_.back().get());
  }
  Site& site = *spare_sites_.back();
  site.standings.resize(profiles_.size());
  kernel.sites.push_back(&site);
  spare_sites_.pop_back();
  site.kernel = &kernel;
  site.key = key;
  site.work = work;
  site.amount = amount_of(work);
  return *(kernel.latest = &site);
}

void Planner::retire(KernelSites& kernel) {
  for (Site* site : kernel.sites) {
    owe_trials(*site, 0);
    *site = {.index = site->index, .generation = site->generation + 1};
    spare_sites_.push_back(site);
  }
  kernel.sites.clear();
  kernel.latest = nullptr;
}

void Planner::describe(const Request& request, Site& site) {
  site.work = request.work;
  site.amount = amount_of(request.work);
  site.trip_count = request.trip_count;
  site.is_replayed = request.is_replayed;
  site.is_awaited = false;
  site.is_lent = request.trip_count == 1;
  site.footprint = 0;
  bool borrows = false;
  for (const Use& use : request.uses) {
    site.is_awaited = site.is_awaited || (use.is_mailbox && use.writes);
    site.footprint += use.bytes;
    site.is_lent =
        site.is_lent && (use.is_borrowed ? use.trail->used_at == 0 : use.bytes <= kFewBytes);
    borrows = borrows || use.is_borrowed;
  }
  site.is_lent = site.is_lent && borrows;
}

// ---- Warm launches ----

// Stands for all that could change the decision, but the measurements and the passing of time.
uint64_t Planner::signature_of(const Request& request, const Site& site) const {
  constexpr uint64_t kMixer = 0x9e3779b97f4a7c15;
  uint64_t signature = static_cast<uint64_t>(tuning_) * 2 + (request.is_replayed ? 1 : 0);
  bool is_in_place = true;
  for (const Use& use : request.uses) {
    const uint32_t place = use.is_mailbox ? site.device : use.trail->used_on;
    is_in_place = is_in_place && place == site.device;
    signature = signature * kMixer + place + (uint64_t{use.trail->home} << 32) +
                (use.is_borrowed ? uint64_t{1} << 31 : 0);
  }
  // The trips that are left matter only to data that has yet to move.
  return is_in_place ? signature
                     : signature * kMixer + (std::bit_cast<uint64_t>(request.trip_count) >> 52);
}

std::optional<size_t> Planner::settled(const Request& request, const Site& site) const {
  const bool stands =
      site.launches < site.escorted_until || (site.launches < site.next_review && !site.is_pinned &&
                                              request.trip_count <= 2 * site.reviewed_trip_count &&
                                              signature_of(request, site) == site.signature);
  return stands ? std::optional<size_t>(site.device) : std::nullopt;
}

Booking Planner::book(const Request& request, Site& site, size_t rank, bool is_pinned) {
  describe(request, site);
  if (is_pinned && site.launches >= site.next_review) {
    forecast(site, profiles_);  // for the sites that share its data
    site.next_review = site.launches + std::min<uint64_t>(site.launches + 1, 256);
  }
  if (is_pinned) {
    site.trial = {};
    site.escorted_until = 0;
    site.reviewed_at = site.launches;
  }
  site.is_pinned = is_pinned;
  site.device = static_cast<uint32_t>(rank);
  Standing& standing = site.standings[rank];
  const bool is_first = !std::exchange(standing.has_run, true);
  standing.has_code = true;
  Booking booking{rank, site.trial.launches_left != 0, is_first};
  site.trial.launches_left -= site.trial.launches_left > 1 ? 1 : 0;
  site.unspent_seconds += site.run_seconds(rank);
  stop_clock();
  if (is_learning()) {
    plan_samples(request, site, booking);
  }

  ++site.launches;
  ++tick_;
  add_load(site.device, site.run_seconds(rank));
  follow_data(request, site, site.device);
  site.tick = tick_;
  unawaited_ = site.ref();
  return booking;
}

void Planner::follow_data(const Request& request, Site& site, uint32_t rank) {
  for (const Use& use : request.uses) {
    Trail& trail = *use.trail;
    if (!use.reads || use.is_mailbox || trail.home != kHost) {
      continue;
    }
    for (const Trail::Write* write : {&trail.major, &trail.minor}) {
      if (Site* writer = write->tick > site.tick ? write->writer.get() : nullptr) {
        note_handover(*writer, site, std::min(use.bytes, write->bytes), tick_);
      }
    }
    if (trail.by_host.tick > site.tick) {
      note_host_flow(site, Flow::Kind::kHostAccess, true, std::min(use.bytes, trail.by_host.bytes),
                     tick_);
    } else if (use.is_borrowed && trail.used_at == 0) {
      note_host_flow(site, Flow::Kind::kLoan, true, use.bytes, tick_);
    }
  }
  for (const Use& use : request.uses) {
    Trail& trail = *use.trail;
    if (use.writes && !use.is_mailbox) {
      const bool is_minor = 4 * use.bytes < trail.major.bytes;
      trail.minor = {};
      Trail::Write& write = is_minor ? trail.minor : trail.major;
      write = {site.ref(), tick_, use.bytes};
      trail.written_on = rank;
      trail.load_at_write = load_;
    }
    trail.age = trail.used_on != rank ? 1 : trail.age + (trail.used_at != tick_ ? 1 : 0);
    trail.used_on = rank;
    trail.used_at = tick_;
    trail.load_at_use = load_;
  }
}

// ---- Replays ----

uint64_t Planner::rounds_before_review(const Site& site, double round_seconds) const {
  // Long enough to hide the round between stretches, and short enough to notice a slowdown.
  constexpr double kTrialStretch = 500e-6;
  constexpr double kShortestStretch = 4e-3;
  constexpr double kLongestStretch = 100e-3;
  constexpr uint64_t kFewestRounds = 2;
  const bool is_tried = site.trial.launches_left != 0 || site.trials_owed != 0;
  if (is_tried && site.trial.measure != Measure::kReplayed) {
    return 0;
  }
  const double so_far = static_cast<double>(site.launches) * round_seconds;
  const double stretch = is_tried && tuning_ == PP_TUNING_ON
                             ? kTrialStretch
                             : std::clamp(so_far, kShortestStretch, kLongestStretch);
  // A power of two, so that the same graphs serve again.
  return std::bit_floor(
      std::max(static_cast<uint64_t>(stretch / std::max(round_seconds, 1e-7)), kFewestRounds));
}

bool Planner::book_replay(Site& site, uint64_t rounds) {
  const auto count = static_cast<double>(rounds);
  const double seconds = count * site.run_seconds(site.device);
  // What happened at every trip still does.
  for (Flow& flow : site.flows) {
    if (flow.kind == Flow::Kind::kSite && flow.here.gap <= 2 &&
        site.launches - flow.here.mark <= 2) {
      flow.here.mark += rounds;
      flow.there.mark += rounds;
    }
  }
  site.escorted_until += site.launches < site.escorted_until ? rounds : 0;
  site.launches += rounds;
  site.unspent_seconds += seconds;
  site.unreplayed_seconds += seconds;
  add_load(site.device, site.run_seconds(site.device), count);
  const bool is_due =
      site.trial.launches_left != 0 ||
      !site.standings[site.device].timings.of(Measure::kReplayed).is_enough() ||
      site.unreplayed_seconds > kLaunchesPerSample * profiles_[site.device].launch();
  site.unreplayed_seconds = is_due ? 0 : site.unreplayed_seconds;
  return is_learning() && is_due;
}

// ---- The host ----

void Planner::note_host_read(Trail& trail, double bytes, Flow::Kind kind) {
  for (const Trail::Write* write : {&trail.major, &trail.minor}) {
    if (Site* writer = write->writer.get()) {
      note_host_flow(*writer, kind, false, std::min(bytes, write->bytes), tick_);
    }
  }
  note_wait(kind == Flow::Kind::kLoan ? Wait::kForLoan
            : bytes <= kFewBytes      ? Wait::kForResult
                                      : Wait::kForData);
}

void Planner::note_host_write(Trail& trail, double bytes) {
  const bool is_unread = trail.by_host.tick > trail.used_at;
  trail.by_host = {{}, tick_ + 1, bytes + (is_unread ? trail.by_host.bytes : 0)};
}

void Planner::note_wait(Wait wait) {
  if (is_clocking()) {
    clock_wait(wait);
  }
  if (Site* site = std::exchange(unawaited_, {}).get()) {
    const uint64_t gap = site->waits.gap;
    site->waits.beat(site->launches);
    if (site->waits.gap > 2 * gap || 2 * site->waits.gap < gap) {
      site->next_review = 0;
    }
  }
  load_at_wait_ = load_;
  if (wait == Wait::kForAll && tick_ != finish_ticks_[0]) {
    forgive_trials(finish_ticks_[1]);
    finish_ticks_ = {tick_, finish_ticks_[0]};
  }
}

}  // namespace pp::runtime
