// How a device serves a kernel for one key, or why it does not.
#pragma once

#include <memory>
#include <optional>

#include "kernel/plan.hpp"

namespace pp::runtime {

class Tuner;

struct Pick {
  const LoadedPlan* loaded;  // lives as long as the verdict
  bool is_trial;
};

// It has exactly one of `loaded` and `refusal`.
struct Verdict {
  std::optional<LoadedPlan> loaded;  // a variant that serves; `pick` may know a better one
  std::optional<Error> refusal;
  std::shared_ptr<Tuner> tuner;  // null if there is nothing to choose from

  // The variant for the next launch. It may add one receiver, for that launch's time.
  Pick pick(const pp_launch_desc& launch, Receivers& receivers) const {
    return tuner ? pick_tuned(launch, receivers) : Pick{&loaded.value(), false};
  }
  // The variant for replayed launches of that size, or null while `pick` must see the next.
  const LoadedPlan* settled(const pp_launch_desc& launch) const;
  // Replayed launches count towards the run time that pays for tuning.
  void count_replays(const pp_launch_desc& launch, uint64_t count) const;

  // What to try after a variant failed with nothing enqueued, or null. If the stand-in runs, the
  // fault was the variant's and not the launch's, and `reject` retires it.
  const LoadedPlan* stand_in(const LoadedPlan& failed) const;
  void reject(const pp_launch_desc& launch, const LoadedPlan& failed, const Error& error) const;

 private:
  Pick pick_tuned(const pp_launch_desc& launch, Receivers& receivers) const;
};
using SharedVerdict = std::shared_ptr<const Verdict>;

SharedVerdict make_refusal(const Error& error);

}  // namespace pp::runtime
