#include "kernel/verdict.hpp"

#include "tuning/tuner.hpp"

namespace pp::runtime {

Pick Verdict::pick_tuned(const pp_launch_desc& launch, Receivers& receivers) const {
  return tuner->pick(launch, receivers);
}

const LoadedPlan* Verdict::settled() const {
  return tuner ? tuner->settled() : &loaded.value();
}

void Verdict::count_replays(uint64_t launches) const {
  if (tuner) {
    tuner->count_replays(launches);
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
