// The plans that can serve one launch key on one device, and those of them that are loaded.
#pragma once

#include <list>

#include "kernel/plan.hpp"

namespace pp::runtime {

struct Offer {
  std::shared_ptr<const Plan> first;
  Plans rivals;
  std::shared_ptr<const pp_provider> proposer;  // of more, if any
  size_t parameter_count = 0;
  std::string roster;  // changes when the kernel's other variants do
};

// Any thread may use it.
class Lineup {
 public:
  Lineup(Device& device, Offer offer)
      : context_(device.context()), device_(device), offer_(std::move(offer)) {}

  Context& context() const { return *context_; }
  Device& device() const { return device_; }
  const Offer& offer() const { return offer_; }

  // Compiles it if need be. If that fails, any plan that is already loaded takes its place.
  const LoadedPlan& first() {
    const LoadedPlan* known = first_.load(std::memory_order_acquire);
    return known != nullptr ? *known : load_first();
  }
  const LoadedPlan* first_if_loaded() const { return first_; }

  // What the proposer needs of a launch, for later.
  std::shared_ptr<void> keep(const pp_launch_desc& launch) const;
  // Adds the proposer's plans to the rivals, or at least the one that is wanted.
  void propose(void* kept, const char* wanted, Plans& rivals) const;

  // Throws why the plan is not worth a trial.
  const LoadedPlan& load_rival(const std::shared_ptr<const Plan>& plan);
  // Null if the key has no such plan, or it cannot be loaded.
  const LoadedPlan* load_named(const std::string& name, const pp_launch_desc& launch);

 private:
  const LoadedPlan& load_first();
  const LoadedPlan& load(const std::shared_ptr<const Plan>& plan);

  const Ref<Context> context_;
  Device& device_;
  const Offer offer_;
  std::atomic<const LoadedPlan*> first_{nullptr};
  std::mutex mutex_;
  std::list<LoadedPlan> loaded_;
};

}  // namespace pp::runtime
