#include "tuning/contest.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "support/log.hpp"

namespace pp::runtime {
namespace {

// Tuning starts once a kernel has run for as long as this many compiles take. A compile cannot be
// interrupted, so that also bounds the wait for one at release or exit.
constexpr double kCompilesBeforeTuning = 10;
constexpr double kLeastRunSeconds = 0.1;

// Of the kernel's run time: for compiling on other threads, and for trials of slower variants.
constexpr double kCompileShare = 0.2;
constexpr double kTrialShare = 0.05;

// Of run time, between looks at compiles that are under way.
constexpr double kPollSeconds = 0.005;

// Owed until the rivals are known.
constexpr int64_t kUsualTrials = 12 * (Race::kEnoughSamples + 1);

constexpr int64_t kForever = int64_t{1} << 62;

}  // namespace

// What a launch takes: the lesser of the last two samples, since either may have been disturbed.
class Contest::Pace final : public SpanSink {
 public:
  void take(const Span& span, const Receiver& /*receiver*/) noexcept override {
    seconds_ = std::min(span.seconds, latest_.exchange(span.seconds));
  }
  double seconds() const { return seconds_; }

 private:
  std::atomic<double> latest_{HUGE_VAL};
  std::atomic<double> seconds_{0};
};

Contest::Contest(Lineup& lineup, Ledger& ledger, int bucket, double size)
    : lineup_(lineup),
      ledger_(ledger),
      bucket_(bucket),
      usual_size_(size),
      topic_(concat(bucket, " ", lineup.offer().roster, " ", lineup.offer().first->name)),
      pace_(std::make_shared<Pace>()) {}

const LoadedPlan& Contest::open(const pp_launch_desc& launch, pp_tuning mode) {
  const std::lock_guard lock(mutex_);
  if (in_use_ == nullptr) {
    adopt(launch, mode);
  }
  if (in_use_ == nullptr) {
    in_use_ = &lineup_.first();
  }
  return *in_use_;
}

// Takes the winner of another key or an earlier run, if this key has a plan of its name.
void Contest::adopt(const pp_launch_desc& launch, pp_tuning mode) {
  const SharedFinding finding = ledger_.find(lineup_.device(), topic_);
  if (!finding || !finding->is_final || (finding->is_inherited && mode == PP_TUNING_AHEAD) ||
      std::exchange(considered_, finding) == finding) {
    return;
  }
  const auto winner = std::ranges::find(finding->table, PP_VARIANT_IN_USE, &Entrant::state);
  // A provider may have given two plans one name.
  if (std::ranges::count(finding->table, winner->name, &Entrant::name) > 1) {
    return;
  }
  if (const LoadedPlan* loaded = lineup_.load_named(winner->name, launch)) {
    conclude(*loaded, finding->table);
    is_measured_ = !finding->is_inherited;
  }
}

Pick Contest::visit(const pp_launch_desc& launch, double size, pp_tuning mode,
                    Receivers& receivers) {
  if (in_use_ == nullptr) {
    open(launch, mode);
  }
  const bool is_hurried = mode == PP_TUNING_AHEAD;
  const std::lock_guard lock(mutex_);
  if (is_hurried && !is_measured_) {
    const std::lock_guard table_lock(table_mutex_);
    result_.clear();
  }
  if (!result_.empty() || mode == PP_TUNING_FROZEN) {
    return {in_use_, false};
  }
  launches_ += 1 + std::max<int64_t>(std::exchange(granted_, 0) - rest_.exchange(0), 0);
  std::optional<size_t> trial;
  try {
    // A key's first launch costs nothing more, since many a key never comes again.
    if (launches_ > 1 && prepare(launch, is_hurried)) {
      trial = next_trial(is_hurried);
    }
  } catch (const std::exception& error) {
    log(PP_LOG_INFO, "kernel '", ledger_.kernel(), "' is not tuned: ", error.what());
    conclude(*in_use_, current_table());
  }
  if (!result_.empty()) {
    return {in_use_, false};
  }
  if (is_hurried && !has_credit_) {
    has_credit_ = ledger_.gives_credit(lineup_.context().tuners().period());
  }
  if (is_hurried && has_credit_) {
    owe(race_ ? static_cast<int64_t>(race_->launches_left()) + 1 : kUsualTrials);
  } else {
    owe(0);
  }
  if (trial) {
    ++lineup_.context().statistics().trials;
    receivers.add({.sink = race_, .tag = *trial, .amount = size / usual_size_});
    return {&workshop_->plan(*trial), true};
  }
  if (launches_ > 1 && !workshop_) {
    receivers.add({.sink = pace_});
  }
  return {in_use_, false};
}

// Gives whether the race is on.
bool Contest::prepare(const pp_launch_desc& launch, bool is_hurried) {
  if (race_) {
    return true;
  }
  if (!workshop_) {
    lineup_.device().timer().poll();
    const double needed = std::max(
        kLeastRunSeconds, kCompilesBeforeTuning * lineup_.device().model().compile_seconds);
    if (!is_hurried && run_seconds() < needed) {
      rest_for(needed - run_seconds());
      return false;
    }
    adopt(launch, is_hurried ? PP_TUNING_AHEAD : PP_TUNING_ON);
    if (!result_.empty()) {
      return false;
    }
    lineup_.first();
    workshop_.emplace(lineup_, launch);
    is_under_way_ = true;
  }
  if (is_hurried) {
    workshop_->finish();
  } else if (!workshop_->advance(kCompileShare * run_seconds())) {
    rest_for(kPollSeconds);
    return false;
  }
  // The time of a launch through a driver varies by much of what that launch costs.
  const DeviceModel& model = lineup_.device().model();
  auto race =
      std::make_shared<Race>(workshop_->table(), model.in_place ? 0 : model.launch_seconds / 4);
  const std::lock_guard table_lock(table_mutex_);
  race_ = std::move(race);
  return true;
}

std::optional<size_t> Contest::next_trial(bool is_hurried) {
  // A race that was begun in a hurry has no pace to pay for it, and is finished as it stands.
  const double debt = race_->lost_seconds() - kTrialShare * run_seconds();
  if (!is_hurried && debt > 0 && pace_->seconds() > 0) {
    rest_for(debt / kTrialShare);
    return std::nullopt;
  }
  if (const std::optional<size_t> entrant = race_->next()) {
    return entrant;
  }
  if (!has_all_times(is_hurried)) {
    return std::nullopt;
  }
  const std::optional<size_t> winner = race_->end_round();
  ledger_.note(topic_,
               {&lineup_.device(), winner ? race_->table() : current_table(), winner.has_value()});
  if (!winner) {
    return race_->next();
  }
  conclude(workshop_->plan(*winner), race_->table());
  log(PP_LOG_INFO, "kernel '", ledger_.kernel(), "' is tuned to plan '", result_[*winner].name,
      "' on ", lineup_.device().id());
  return std::nullopt;
}

// Each trial's receiver holds the race until its time is in, or will never be.
bool Contest::has_all_times(bool is_hurried) {
  if (is_hurried) {
    lineup_.device().drain();
  }
  lineup_.device().timer().poll();
  return race_.use_count() == 1;
}

void Contest::conclude(const LoadedPlan& winner, Table table) {
  const std::lock_guard table_lock(table_mutex_);
  result_ = std::move(table);
  std::ranges::find(result_, PP_VARIANT_IN_USE, &Entrant::state)->resources = winner.resources;
  in_use_ = &winner;
  is_measured_ = true;
  granted_ = kForever;
  rest_ = kForever;
  owe(0);
}

void Contest::reject(const LoadedPlan& loaded, const std::string& reason) {
  const std::lock_guard lock(mutex_);
  Table table = current_table();
  for (size_t i = 1; i < table.size(); ++i) {
    if (table[i].name != loaded.plan->name) {
      continue;
    }
    table[i].state = PP_VARIANT_DROPPED;
    table[i].reason = reason;
    if (result_.empty()) {
      race_->drop(i, reason);
    }
  }
  if (in_use_ == &loaded) {
    in_use_ = &lineup_.first();
    if (!result_.empty()) {
      table[0].state = PP_VARIANT_IN_USE;
      table[0].reason = "the fastest variant failed";
      ledger_.overrule(topic_, {&lineup_.device(), table, true, !is_measured_});
      conclude(*in_use_, std::move(table));
    }
  }
}

Table Contest::table() {
  const std::lock_guard lock(table_mutex_);
  return current_table();
}

Table Contest::current_table() {
  if (!result_.empty() || in_use_ == nullptr) {
    return result_;
  }
  const LoadedPlan& in_use = *in_use_;
  Table table = race_ ? race_->table() : Table(1);
  const auto named = std::ranges::find(table, in_use.plan->name, &Entrant::name);
  Entrant& entrant = named != table.end() ? *named : table[0];
  entrant.name = in_use.plan->name;
  entrant.state = PP_VARIANT_IN_USE;
  entrant.reason = is_under_way_ ? "tuning is under way" : "not tuned yet";
  entrant.resources = in_use.resources;
  return table;
}

double Contest::run_seconds() const {
  return static_cast<double>(launches_) * pace_->seconds();
}

// At most as many launches as there have been, since their pace may change or be unknown.
void Contest::rest_for(double seconds) {
  const double launches = seconds / std::max(pace_->seconds(), 1e-12);
  granted_ = static_cast<int64_t>(std::min(launches, static_cast<double>(launches_ - 2)));
  rest_ = granted_;
}

void Contest::owe(int64_t trials) {
  if (trials != 0 || debt_.trials != 0) {
    lineup_.context().tuners().owe(debt_, trials, lineup_.context().statistics());
  }
}

}  // namespace pp::runtime
