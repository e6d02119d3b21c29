#include "kernel/verdict.hpp"

#include "tuning/tuner.hpp"

namespace pp::runtime {

Pick Verdict::pick_tuned(const pp_launch_desc& launch, Receivers& receivers) const {
  return tuner->pick(launch, receivers);
}

const LoadedPlan* Verdict::settled(const pp_launch_desc& launch) const {
  return tuner ? tuner->settled(launch) : &loaded.value();
}

void Verdict::count_replays(const pp_launch_desc& launch, uint64_t count) const {
  if (tuner) {
    tuner->count_replays(launch, count);
  }
}

const LoadedPlan* Verdict::stand_in(const LoadedPlan& failed) const {
  return tuner ? tuner->stand_in(failed) : nullptr;
}

void Verdict::reject(const pp_launch_desc& launch, const LoadedPlan& failed,
                     const Error& error) const {
  tuner->reject(launch, failed, error);
}

SharedVerdict make_refusal(const Error& error) {
  return std::make_shared<const Verdict>(Verdict{.refusal = error});
}

}  // namespace pp::runtime
