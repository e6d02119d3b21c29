#include "tuning/race.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace pp::runtime {
namespace {

// By how much a variant must beat the first one. Rounding differently costs as much again.
constexpr double kMargin = 1.04;

// Where launches are long and the first variant's times agree, a smaller gain is no accident.
constexpr double kLeastMargin = 1.01;
constexpr double kMarginForSpread = 3;
constexpr double kShortestSteadySeconds = 2e-4;

// After so many samples, a variant is out if even its best is this factor behind the leader.
constexpr std::array<double, 5> kCuts{HUGE_VAL, 4, 1.3, 1.1, 1};

// Long launches vary little, and cost much.
constexpr double kLongLaunchSeconds = 0.03;
constexpr size_t kEnoughLongSamples = 3;

// A device may fail to time its launches.
constexpr size_t kMaxRounds = 4 * Race::kEnoughSamples;

}  // namespace

std::optional<size_t> Race::next() {
  const std::lock_guard lock(mutex_);
  while (cursor_ < table_.size() && !is_running(cursor_)) {
    ++cursor_;
  }
  return cursor_ < table_.size() ? std::optional(cursor_++) : std::nullopt;
}

void Race::take(const Span& span, const Receiver& receiver) noexcept {
  const std::lock_guard lock(mutex_);
  Entrant& entrant = table_[receiver.tag];
  Times& times = times_[receiver.tag];
  const double seconds = span.seconds / receiver.amount;
  if (!std::isfinite(seconds) || seconds < 0 || entrant.samples == kEnoughSamples) {
    return;
  }
  times.total += seconds;
  // The first launch pays for loading code and for cold caches.
  if (!std::exchange(times.is_warm, true)) {
    return;
  }
  size_t at = entrant.samples++;
  for (; at > 0 && times.sorted[at - 1] > seconds; --at) {
    times.sorted[at] = times.sorted[at - 1];
  }
  times.sorted[at] = seconds;
  entrant.median_seconds =
      (times.sorted[(entrant.samples - 1) / 2] + times.sorted[entrant.samples / 2]) / 2;
}

void Race::drop(size_t entrant, const std::string& reason) {
  const std::lock_guard lock(mutex_);
  table_[entrant].state = PP_VARIANT_DROPPED;
  table_[entrant].reason = reason;
}

double Race::handicap(size_t entrant) const {
  if (entrant == 0) {
    return 1;
  }
  if ((table_[entrant].flags & PP_PLAN_ROUNDS_DIFFERENTLY) != 0) {
    return kMargin * kMargin;
  }
  const Entrant& first = table_[0];
  if (first.samples < kEnoughLongSamples || first.median_seconds < kShortestSteadySeconds) {
    return kMargin;
  }
  // The slowest quarter may have been disturbed.
  const double spread =
      times_[0].sorted[first.samples - 1 - first.samples / 4] / times_[0].sorted[0] - 1;
  return std::min(kLeastMargin + kMarginForSpread * spread, kMargin);
}

// The first variant leads until it has been measured.
size_t Race::find_leader() const {
  size_t leader = 0;
  for (size_t i = 1; i < table_.size() && table_[0].samples > 0; ++i) {
    if (is_running(i) && table_[i].samples > 0 &&
        table_[i].median_seconds + resolution_ < table_[0].median_seconds &&
        table_[i].median_seconds * handicap(i) < table_[leader].median_seconds * handicap(leader)) {
      leader = i;
    }
  }
  return leader;
}

bool Race::is_beaten(size_t entrant, double leading) const {
  const size_t samples = std::min<size_t>(table_[entrant].samples, kCuts.size() - 1);
  return samples > 0 && times_[entrant].sorted[0] * handicap(entrant) > kCuts[samples] * leading;
}

bool Race::has_enough(size_t entrant) const {
  const bool is_long = table_[entrant].median_seconds >= kLongLaunchSeconds;
  return table_[entrant].samples >= (is_long ? kEnoughLongSamples : kEnoughSamples);
}

void Race::set_loser(size_t entrant, size_t leader) {
  Entrant& loser = table_[entrant];
  loser.state = PP_VARIANT_SLOWER;
  loser.reason = loser.samples == 0                                     ? "it could not be timed"
                 : loser.median_seconds > table_[leader].median_seconds ? "slower"
                                                                        : "not faster by enough";
}

std::optional<size_t> Race::end_round() {
  const std::lock_guard lock(mutex_);
  cursor_ = 0;
  const size_t leader = find_leader();
  const double leading = table_[leader].median_seconds * handicap(leader);
  // The first variant is never cut: one slow sample must not unseat it.
  for (size_t i = 1; i < table_.size() && table_[leader].samples > 0; ++i) {
    if (i != leader && is_running(i) && is_beaten(i, leading)) {
      set_loser(i, leader);
    }
  }
  bool is_contested = false;
  bool is_measured = true;
  for (size_t i = 0; i < table_.size(); ++i) {
    is_contested = is_contested || (i > 0 && is_running(i));
    is_measured = is_measured && (!is_running(i) || has_enough(i));
  }
  if (is_contested && !is_measured && ++rounds_ < kMaxRounds) {
    return std::nullopt;
  }
  for (size_t i = 0; i < table_.size(); ++i) {
    if (i != leader && is_running(i)) {
      set_loser(i, leader);
    }
  }
  table_[leader].state = PP_VARIANT_IN_USE;
  table_[leader].reason = leader == 0 ? "no other is clearly faster" : "the fastest";
  return leader;
}

Table Race::table() {
  const std::lock_guard lock(mutex_);
  return table_;
}

size_t Race::launches_left() {
  const std::lock_guard lock(mutex_);
  size_t left = 0;
  for (size_t i = 0; i < table_.size(); ++i) {
    left += is_running(i) ? kEnoughSamples - table_[i].samples + (times_[i].is_warm ? 0 : 1) : 0;
  }
  return left;
}

double Race::lost_seconds() {
  const std::lock_guard lock(mutex_);
  const double usual = table_[0].samples > 0 ? table_[0].median_seconds : times_[0].total;
  double lost = 0;
  for (size_t i = 1; i < table_.size(); ++i) {
    lost += std::max(0.0, times_[i].total - usual * static_cast<double>(table_[i].samples + 1));
  }
  return lost;
}

}  // namespace pp::runtime
