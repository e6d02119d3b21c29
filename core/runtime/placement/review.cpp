// The planner's decisions, which a site's launches need only now and then.
#include <limits>
#include <utility>

#include "placement/explore.hpp"
#include "placement/forecast.hpp"
#include "placement/planner.hpp"

namespace pp::runtime {
namespace {

// A review costs a few microseconds for each member of the company.
constexpr double kSecondsPerReview = 500e-6;
constexpr double kMostLaunchesPerReview = 256;
// Shorter launches leave no backlog worth avoiding: the host is slower than the device.
constexpr double kLongLaunch = 100e-6;
// Ahead, a trial lasts this long, within these counts, since threads and caches start cold.
constexpr double kTrialSecondsAhead = 5e-3;
constexpr double kMostSamplesAhead = 100;
constexpr uint16_t kMostFailedTrials = 10;

// Where the data that the site last wrote is: one kernel may serve arrays on several devices.
uint32_t find_incumbent(const Request& request, const Site& site) {
  for (const Use& use : request.uses) {
    if (use.writes && use.trail->major.writer.get() == &site) {
      return use.trail->written_on;
    }
  }
  return site.device;
}

// Notices data that is no longer, or not all, where it was last used.
void count_misses(const Request& request, std::span<const Prospect> prospects,
                  std::span<const Profile> profiles) {
  for (size_t i = 0; i < request.uses.size(); ++i) {
    Trail& trail = *request.uses[i].trail;
    trail.home = prospects[0].gaps[i].home;
    if (trail.used_on == kHost || trail.home != kHost || profiles[trail.used_on].model.in_place ||
        prospects[trail.used_on].refusal != nullptr || trail.by_host.tick > trail.used_at) {
      continue;
    }
    const bool is_missing = 2 * prospects[trail.used_on].gaps[i].upload > request.uses[i].bytes;
    trail.misses = is_missing ? trail.misses + 1 : 0;
    trail.age = trail.misses > 1 ? 0 : trail.age;
  }
}

void survey(Site& site, std::span<const Prospect> prospects) {
  for (size_t rank = 0; rank < prospects.size(); ++rank) {
    site.standings[rank].is_refused = prospects[rank].refusal != nullptr;
    site.standings[rank].has_code = prospects[rank].has_code;
  }
}

}  // namespace

std::optional<size_t> Planner::awaited_device(const Site& site) const {
  return site.trial.launches_left != 0 ? std::optional<size_t>(site.device) : std::nullopt;
}

void Planner::assess(const Request& request, Site& site, std::span<const Prospect> prospects,
                     std::span<Estimate> estimates, size_t chosen, bool is_pinned) {
  // Asking why must change no later decision.
  const Site original = site;
  describe(request, site);
  survey(site, prospects);
  forecast(site, profiles_);
  const Company company(site, profiles_, horizon_of(request, site));
  const std::optional<size_t> choice =
      choose({request, site, company, profiles_, prospects, forgone_seconds_, site.rivals,
              find_incumbent(request, site)},
             estimates);
  if (choice && (is_pinned || choice != chosen)) {
    give_reasons(estimates, chosen);
    estimates[*choice].reason =
        is_pinned ? "it would be chosen if no device were named" : "it will be weighed again soon";
    estimates[chosen].reason = is_pinned ? "it was asked for"
                               : site.launches < site.escorted_until
                                   ? "the launches that share its data went there"
                                   : "it won when last weighed";
  }
  site = original;
}

std::optional<size_t> Planner::decide(const Request& request, Site& site,
                                      std::span<const Prospect> prospects,
                                      std::span<Estimate> estimates) {
  if (prospects.empty()) {
    return std::nullopt;
  }
  describe(request, site);
  survey(site, prospects);
  count_misses(request, prospects, profiles_);
  forecast(site, profiles_);
  const bool is_continued = continues_trial(site, prospects);
  const bool has_ended = site.trial.launches_left != 0 && !is_continued;
  const uint32_t incumbent = has_ended ? site.trial.came_from : find_incumbent(request, site);

  // A backlog that was not there last time may be a single one.
  const double horizon = horizon_of(request, site);
  Load rivals = find_rivals(request, site);
  for (size_t i = 0; i < rivals.size(); ++i) {
    const double before = std::exchange(site.rivals[i], rivals[i]);
    rivals[i] = std::lerp(std::min(before, rivals[i]), rivals[i], 1 / request.trip_count);
  }
  const Company company(site, profiles_, horizon);
  const Snapshot snapshot{request,          site,   company,  profiles_, prospects,
                          forgone_seconds_, rivals, incumbent};
  std::optional<size_t> choice = choose(snapshot, estimates);
  if (!choice) {
    return choice;
  }
  if (prospects[*choice].needs_calibration) {
    return choice;
  }
  add_regrets(site, estimates, *choice, company);
  if (has_ended) {
    Standing& tried = site.standings[site.device];
    const auto failures = std::min<uint16_t>(tried.failed_trials + 1, kMostFailedTrials);
    const bool counts = tuning_ == PP_TUNING_ON && *choice != site.device;
    tried.failed_trials = counts ? failures : 0;
    site.trial = {};
  }
  const std::optional<size_t> tried =
      is_continued ? site.device : find_trial(snapshot, site, estimates, *choice);
  if (tried && tried != choice) {
    estimates[*choice].reason = "it waits while another device is measured";
    estimates[*tried].reason = "a trial, to measure it";
    choice = tried;
  }
  site.patience = tried || has_ended ? std::max(site.patience, horizon) : 0;
  send(company, estimates[*choice], *choice);

  const double seconds = std::max(site.run_seconds(*choice), 1e-9);
  const auto members = static_cast<double>(company.members().size());
  const double launches = std::min({kSecondsPerReview * members / seconds, kMostLaunchesPerReview,
                                    static_cast<double>(site.launches)});
  site.device = static_cast<uint32_t>(*choice);
  site.is_pinned = false;
  site.escorted_until = 0;
  site.signature = signature_of(request, site);
  site.reviewed_at = site.launches;
  site.reviewed_tick = tick_;
  site.reviewed_trip_count = request.trip_count;
  site.next_review =
      site.launches + (tried || site.trials_owed != 0 ? 0 : static_cast<uint64_t>(launches));
  return choice;
}

// Those that the move counted on must not think better of it halfway.
void Planner::send(const Company& company, const Estimate& estimate, size_t rank) {
  const std::span members = company.members();
  const Site& leader = *members[0].site;
  for (size_t i = 1; i < members.size(); ++i) {
    Site& site = *members[i].site;
    if (estimate.move.members[i]) {
      site.device = static_cast<uint32_t>(rank);
      site.escorted_until = site.launches + 1;
      site.next_review = 0;
    }
    if (leader.trial.launches_left != 0 && site.device == rank && !site.is_pinned &&
        site.trial.launches_left == 0) {
      site.escorted_until = site.launches + static_cast<uint64_t>(std::ceil(members[i].weight));
    }
    site.patience = std::max(site.patience, leader.patience * members[i].weight);
  }
}

// A device is started, and code compiled for it, once doing without has cost as much.
void Planner::add_regrets(Site& site, std::span<const Estimate> estimates, size_t chosen,
                          const Company& company) {
  const auto launches = static_cast<double>(site.launches - site.reviewed_at);
  const auto members = static_cast<double>(company.members().size());
  for (size_t rank = 0; rank < estimates.size(); ++rank) {
    const Estimate& estimate = estimates[rank];
    const double loss = estimates[chosen].total() - estimates[chosen].startup_seconds -
                        (estimate.total() - estimate.startup_seconds);
    if (estimate.refusal == nullptr && loss > kSwitchMargin * estimates[chosen].run_seconds) {
      forgone_seconds_[rank] += launches * loss / members;  // each member reports it
      site.standings[rank].forgone_seconds += launches * loss / members;
    }
  }
}

// ---- Trials ----

bool Planner::continues_trial(Site& site, std::span<const Prospect> prospects) const {
  if (site.trial.launches_left <= 1 || !is_learning() ||
      prospects[site.device].refusal != nullptr) {
    return false;
  }
  const Standing& standing = site.standings[site.device];
  return standing.samples[static_cast<size_t>(site.trial.measure)] < site.trial.samples_needed;
}

std::optional<size_t> Planner::find_trial(const Snapshot& snapshot, Site& site,
                                          std::span<const Estimate> estimates, size_t best) {
  std::optional<size_t> tried;
  int64_t owed = 0;
  if (tuning_ == PP_TUNING_AHEAD) {
    for (size_t rank = 0; rank < estimates.size(); ++rank) {
      if (is_owed_trial(snapshot, estimates, best, rank)) {
        owed += kTrialLaunches;
        tried = !tried || rank == best ? rank : tried;  // the one to beat comes first
      }
    }
  } else if (tuning_ == PP_TUNING_ON) {
    tried = find_affordable_trial(snapshot, estimates, best);
  }
  owe_trials(site, owed);
  // A company's trials take turns, since each may move the others.
  const auto is_on_trial = [](const Company::Member& each) {
    return each.site->trial.launches_left != 0;
  };
  if (!tried || std::ranges::any_of(snapshot.company.members(), is_on_trial)) {
    return std::nullopt;
  }
  Standing& standing = site.standings[*tried];
  const Profile& profile = profiles_[*tried];
  const Measure measure = measure_for(site, *tried, profile);
  standing.was_tried.at(static_cast<size_t>(measure)) = tuning_ == PP_TUNING_AHEAD;
  double samples = Samples::kEnough * (is_short(site, *tried, profile) ? 2 : 1);
  if (tuning_ == PP_TUNING_AHEAD && measure != Measure::kReplayed) {
    const double seconds =
        std::max(estimates[best].run_seconds + estimates[best].transfer_seconds, 1e-9);
    samples = std::clamp(kTrialSecondsAhead / seconds, samples, kMostSamplesAhead);
  }
  const auto count = static_cast<uint32_t>(samples);
  site.trial = {.launches_left = 1 + std::max(kTrialLimit, 2 * count),
                .samples_needed = standing.samples[static_cast<size_t>(measure)] + count,
                .came_from = tuning_ == PP_TUNING_AHEAD ? kHost : static_cast<uint32_t>(best),
                .measure = measure,
                .hopeless_seconds =
                    *tried == best
                        ? std::numeric_limits<double>::infinity()
                        : std::max(kHopeless * estimates[best].total(),
                                   tuning_ == PP_TUNING_AHEAD ? kTrialSecondsAhead : kLongLaunch)};
  site.unspent_seconds = 0;
  return tried;
}

void Planner::note_variant_trial(Site& site) {
  stop_clock();
  // Ahead, a device is judged by its best variant, so its trial waits for theirs.
  site.trial.launches_left += tuning_ == PP_TUNING_AHEAD && site.trial.launches_left > 1 ? 1 : 0;
}

void Planner::note_shortage(Site& site, size_t rank) {
  stop_clock();
  site.standings[rank].shunned_until = 2 * site.launches + kTrialLimit;
}

void Planner::owe_trials(Site& site, int64_t launches) {
  const int64_t change = launches - std::exchange(site.trials_owed, launches);
  trials_owed_ += change;
  trials_left_ += change;
}

// A site that has not been reviewed since then may never be again.
void Planner::forgive_trials(uint64_t tick) {
  for (size_t i = 0; trials_owed_ != 0 && i < sites_.size(); ++i) {
    if (sites_[i]->reviewed_tick < tick) {
      owe_trials(*sites_[i], 0);
    }
  }
}

// ---- Independent work ----

void Planner::add_load(uint32_t rank, double launch_seconds, double launches) {
  const DeviceModel& model = profiles_[rank].model;
  const double seconds = launches * launch_seconds;
  if (launch_seconds < kLongLaunch || model.in_place || model.hardware >= load_.size()) {
    return;
  }
  load_[model.hardware] += seconds;
  if (is_learning()) {
    busy_until_[model.hardware] = std::max(busy_until_[model.hardware], now_()) + seconds;
  }
}

// What was queued since the last launch that this one must follow.
Load Planner::find_rivals(const Request& request, const Site& site) const {
  Load rivals{};
  const auto is_long = [](const Standing& each) { return each.single_seconds >= kLongLaunch; };
  if (request.is_replayed || load_ == load_at_wait_ ||
      !std::ranges::all_of(site.standings, is_long)) {
    return rivals;
  }
  const double now = is_learning() ? now_() : 0;
  for (size_t i = 0; i < rivals.size(); ++i) {
    double followed = load_at_wait_[i];
    for (const Use& use : request.uses) {
      followed =
          std::max(followed, (use.writes ? use.trail->load_at_use : use.trail->load_at_write)[i]);
    }
    rivals[i] = load_[i] - followed;
    if (is_learning()) {  // frozen decisions must not depend on the clock
      rivals[i] = std::clamp(busy_until_[i] - now, 0.0, rivals[i]);
    }
  }
  return rivals;
}

}  // namespace pp::runtime
