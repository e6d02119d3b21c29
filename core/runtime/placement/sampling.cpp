// Which launches the planner has timed, and what it makes of their times.
#include <limits>
#include <utility>

#include "placement/explore.hpp"
#include "placement/forecast.hpp"
#include "placement/planner.hpp"

namespace pp::runtime {
namespace {

// Timing a launch on an idle device delays it, so a median call should never be a timed one.
constexpr double kLeastLaunchesPerSample = 8;
constexpr double kLeastSampleInterval = 200e-6;
constexpr double kLongestSampleInterval = 50e-3;
// A first launch this long is mostly the kernel, and may be all that a process ever sees of it.
constexpr double kTellingFirstLaunch = 1e-3;
// What else one may pay for, such as loading its code and touching new pages.
constexpr double kFirstLaunchCosts = 20e-3;
// A sample this far from the median is checked at once.
constexpr double kSurprise = 1.5;
// The host's clock costs next to nothing to read.
constexpr uint64_t kLaunchesPerClocking = 16;
// A host that is away for longer than this, and a tenth of the time, is doing work of its own.
constexpr double kLongestAbsence = 5e-6;

bool wants_kernel_sample(Site& site, const Booking& booking, double interval, Measure wanted) {
  Standing& standing = site.standings[booking.rank];
  const bool is_known =
      standing.timings.kernel().is_enough() && standing.timings.is_provisional == 0;
  site.unsampled_seconds += site.run_seconds(booking.rank);
  if (booking.is_first && is_known) {
    return false;
  }
  // Samples come late, so asking for each that is missing would time a whole queue.
  const bool is_urgent = booking.is_trial ? !is_known || wanted == Measure::kKernel
                                          : !is_known && standing.requests++ <= Samples::kEnough;
  if (!is_urgent && site.unsampled_seconds <
                        std::max({interval, kLeastSampleInterval,
                                  std::min(kLeastLaunchesPerSample * site.run_seconds(booking.rank),
                                           kLongestSampleInterval)})) {
    return false;
  }
  site.unsampled_seconds = 0;
  return true;
}

}  // namespace

Ticket Planner::ticket_for(const Site& site, Measure measure) {
  return {site.index, site.generation, site.device, static_cast<uint64_t>(measure)};
}

void Planner::plan_samples(const Request& request, Site& site, Booking& booking) {
  const Profile& profile = profiles_[booking.rank];
  const bool was_idle = unawaited_.site == nullptr;
  const Measure measure =
      was_idle || booking.is_trial ? measure_for(site, booking.rank, profile) : Measure::kKernel;
  booking.wants_sample = wants_kernel_sample(site, booking, kLaunchesPerSample * profile.launch(),
                                             booking.is_trial ? site.trial.measure : measure);
  booking.ticket = ticket_for(site, Measure::kKernel);
  booking.ticket.is_first = booking.is_first;
  booking.ticket.was_idle = was_idle;
  if (measure < Measure::kAwaited || !was_idle || booking.is_first) {
    return;
  }
  const bool is_due = booking.is_trial || site.launches % kLaunchesPerClocking == 0 ||
                      !site.standings[booking.rank].timings.of(measure).is_enough();
  // The device's clock would add to a short launch's time.
  if (is_short(site, booking.rank, profile) && (booking.wants_sample || !is_due)) {
    return;
  }
  uint32_t waits = 0;
  for (const Use& use : request.uses) {
    if (measure == Measure::kAwaited && !use.is_mailbox && use.trail->used_on != site.device) {
      return;
    }
    waits += use.writes ? 1 : 0;
  }
  stopwatch_ = {ticket_for(site, measure), site.amount, std::this_thread::get_id(),
                measure == Measure::kLent ? waits : 1, now_()};
  is_clocking_.store(true, std::memory_order_relaxed);
  booking.is_clocked = true;
}

// ---- The host's clock ----

void Planner::note_enqueued() {
  if (stopwatch_.thread == std::this_thread::get_id()) {
    stopwatch_.left_at = now_();
  }
}

void Planner::note_arrival() {
  const double inside = stopwatch_.left_at - stopwatch_.started_at;
  if (stopwatch_.thread != std::this_thread::get_id() ||
      now_() - stopwatch_.left_at > kLongestAbsence + inside / 10) {
    stop_clock();
  }
}

void Planner::clock_wait(Wait wait) {
  const bool is_lent = static_cast<Measure>(stopwatch_.ticket.measure) == Measure::kLent;
  if (wait == Wait::kForData || (wait == Wait::kForLoan && !is_lent) ||
      stopwatch_.thread != std::this_thread::get_id()) {
    stop_clock();
    return;
  }
  stopwatch_.left_at = now_();
  if ((wait != Wait::kForAll || !is_lent) && --stopwatch_.waits_left == 0) {
    take_sample(stopwatch_.ticket, stopwatch_.amount, stopwatch_.left_at - stopwatch_.started_at);
    stop_clock();
  }
}

// ---- Results ----

void Planner::take_sample(Ticket ticket, double amount, double seconds) {
  Site& site = *sites_[ticket.site];
  const auto measure = static_cast<Measure>(ticket.measure);
  if (ticket_for(site, measure).generation != ticket.generation || site.kernel == nullptr ||
      !is_learning() || !std::isfinite(seconds)) {
    return;
  }
  const Profile& profile = profiles_[ticket.rank];
  Standing& standing = site.standings[ticket.rank];
  Timings& timings = standing.timings;
  Samples& samples = timings.of(measure);
  const bool is_kernel = measure == Measure::kKernel;
  // Most of what the clock adds is the wait for the launch to arrive, which a backlog hides.
  const bool had_backlog = !ticket.was_idle && seconds > 3 * profile.empty_span();
  const double noise = is_kernel ? profile.empty_span() / (had_backlog ? 4 : 1) : 0;
  seconds = std::max(seconds - noise, 0.0);
  if (site.trial.launches_left != 0 && site.device == ticket.rank) {
    const bool is_hopeless =
        seconds > site.trial.hopeless_seconds + (ticket.is_first ? kFirstLaunchCosts : 0);
    site.trial.launches_left = is_hopeless ? 1 : site.trial.launches_left;
  }
  if (ticket.is_first) {
    if (seconds < kTellingFirstLaunch || (samples.count() != 0 && timings.is_provisional == 0)) {
      return;
    }
    timings.is_provisional = 1;
    standing.is_cold = samples.count() == 0;
  } else if (is_kernel && std::exchange(timings.is_provisional, 0) != 0) {
    samples = {};
    standing.is_cold = false;
  }
  const double scaled = rescale(measure, profile, seconds, 1 / growth_of(amount));
  const double before = samples.value() + noise;
  const bool was_enough = samples.is_enough();
  samples.add(scaled);
  standing.is_changed = true;
  standing.samples[ticket.measure] += ticket.is_first ? 0 : 1;

  const auto differs = [&](double value, double factor) {
    return value + noise > factor * before || factor * (value + noise) < before;
  };
  if (was_enough && differs(scaled, kSurprise) && seconds > kLeastSampleInterval) {
    site.unsampled_seconds = std::numeric_limits<double>::infinity();
  }
  if (differs(samples.value(), 1 + kSwitchMargin / 2)) {
    site.next_review = 0;
  }
  if (is_kernel && samples.is_enough()) {
    const auto value = static_cast<float>(samples.value());
    timings.best = timings.best == 0 ? value : std::min(timings.best, value);
    standing.failed_trials = differs(value, 2) && was_enough ? 0 : standing.failed_trials;
  }
}

}  // namespace pp::runtime
