#include "tuning/tuner.hpp"

#include <bit>

#include "support/log.hpp"

namespace pp::runtime {
namespace {

// Only its ratio between launches of one kernel matters.
double size_of(const pp_launch_desc& launch) {
  const double work = launch.work.bytes + launch.work.operations + launch.work.fp64_operations;
  if (work >= 1 && work <= 1e300) {
    return work;
  }
  double size = 1;
  for (const uint64_t lanes : launch.extent) {
    size *= static_cast<double>(std::max<uint64_t>(lanes, 1));
  }
  const bool has_sizes = launch.touches != nullptr || launch.arguments != nullptr;
  for (size_t i = 0; has_sizes && i < launch.argument_count; ++i) {
    size += static_cast<double>(launch.touches != nullptr ? launch.touches[i].size
                                                          : launch.arguments[i].size);
  }
  return size;
}

// The binary exponent.
int bucket_of(double size) {
  return static_cast<int>(std::bit_cast<uint64_t>(size) >> 52) - 1023;
}

}  // namespace

inline Contest& Tuner::contest_for(double size) {
  const int bucket = bucket_of(size);
  Contest* contest = latest_.load(std::memory_order_acquire);
  if (contest == nullptr || contest->bucket() != bucket) {
    const std::lock_guard lock(mutex_);
    const auto found = std::ranges::find(contests_, bucket, &Contest::bucket);
    contest = found != contests_.end() ? &*found
                                       : &contests_.emplace_back(lineup_, *ledger_, bucket, size);
    latest_.store(contest, std::memory_order_release);
  }
  return *contest;
}

const LoadedPlan& Tuner::open(const pp_launch_desc& launch) {
  const pp_tuning mode = lineup_.context().tuning();
  return mode == PP_TUNING_OFF ? lineup_.first() : contest_for(size_of(launch)).open(launch, mode);
}

Pick Tuner::pick(const pp_launch_desc& launch, Receivers& receivers) {
  const pp_tuning mode = lineup_.context().tuning();
  if (mode == PP_TUNING_OFF) {
    return {&lineup_.first(), false};
  }
  const double size = size_of(launch);
  Contest& contest = contest_for(size);
  if (const LoadedPlan* loaded = contest.peek(mode)) {
    contest.count(1);
    return {loaded, false};
  }
  return contest.visit(launch, size, mode, receivers);
}

const LoadedPlan* Tuner::settled(const pp_launch_desc& launch) {
  const pp_tuning mode = lineup_.context().tuning();
  return mode == PP_TUNING_OFF ? &lineup_.first() : contest_for(size_of(launch)).peek(mode);
}

void Tuner::count_replays(const pp_launch_desc& launch, uint64_t count) {
  if (lineup_.context().tuning() != PP_TUNING_OFF) {
    contest_for(size_of(launch)).count(static_cast<int64_t>(count));
  }
}

const LoadedPlan* Tuner::stand_in(const LoadedPlan& failed) {
  const LoadedPlan& first = lineup_.first();
  return &first != &failed ? &first : nullptr;
}

void Tuner::reject(const pp_launch_desc& launch, const LoadedPlan& failed, const Error& error) {
  log(PP_LOG_INFO, "kernel '", ledger_->kernel(), "' drops plan '", failed.plan->name,
      "': ", error.what());
  contest_for(size_of(launch)).reject(failed, error.what());
}

Table Tuner::table(const pp_launch_desc& launch) {
  if (lineup_.context().tuning() == PP_TUNING_OFF) {
    const LoadedPlan* first = lineup_.first_if_loaded();
    if (first == nullptr) {
      return {};
    }
    return {{first->plan->name, 0, PP_VARIANT_IN_USE, "tuning is off", 0, 0, first->resources}};
  }
  std::unique_lock lock(mutex_);
  const auto found = std::ranges::find(contests_, bucket_of(size_of(launch)), &Contest::bucket);
  Contest* contest = found != contests_.end() ? &*found : nullptr;
  lock.unlock();
  return contest != nullptr ? contest->table() : Table();
}

}  // namespace pp::runtime
