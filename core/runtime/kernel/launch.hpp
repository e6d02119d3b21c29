// One launch, checked, and how to run it on a given device.
#pragma once

#include <perfport/split.h>

#include "kernel/arguments.hpp"

namespace pp::runtime {

class Launch {
 public:
  Launch(Kernel& kernel, const pp_launch_desc& desc, Arena& arena);

  // Makes it a piece, as in split.h.
  void narrow(std::span<const pp_piece_touch> touches);

  Kernel& kernel() const { return kernel_; }
  const pp_launch_desc& desc() const { return desc_; }
  Arena& arena() const { return arena_; }
  std::span<const Argument> arguments() const { return arguments_; }
  std::span<const BufferUse> uses() const { return uses_; }

  // Brings the data there and enqueues the kernel. Returns null once that is done, or a refusal
  // that left every buffer's data as it was. `sample`, if any, gets the launch's time, unless it
  // tries out a variant.
  SharedVerdict attempt(Device& device, const Receiver* sample = nullptr);
  bool is_trial() const { return is_trial_; }  // of a variant, after `attempt`
  // Throws if the plan does not suit the launch's scalars and ranges.
  void check_plan(const Plan& plan) const;

 private:
  bool can_fall_back(const Error& error) const;
  bool try_run(Device& device, const LoadedPlan& loaded);
  bool bind_if_ready(const Device& device);
  void choose_queue(Device& device, const Plan& plan);
  void add_hazards(const Device& device);
  void prepare_and_bind(Device& device, const Residency& residency);
  void enqueue(Device& device, const LoadedPlan& loaded, Residency* residency);
  std::span<const Step> find_handovers(const Device& device, const Plan& plan) const;
  void enqueue_steps(Device& device, const LoadedPlan& loaded, Residency* residency);
  void lose_results();

  Kernel& kernel_;
  const pp_launch_desc& desc_;
  Arena& arena_;
  std::span<Argument> arguments_;
  std::span<Argument> accesses_;  // the same, unless it is a piece
  std::span<BufferUse> uses_;     // by address, with room for one an argument
  std::span<pp_binding> slots_;   // for the arguments, and then the scratch
  Order order_;
  Receivers receivers_;
  uint64_t bytes_moved_ = 0;
  bool is_piece_ = false;
  bool is_trial_ = false;
  bool enqueued_ = false;  // past this point there is no falling back
};

}  // namespace pp::runtime
