// Enqueues the steps of a loaded plan.
#pragma once

#include <span>

#include "kernel/plan.hpp"
#include "support/arena.hpp"

namespace pp::runtime {

// Where a step's constants start, after the launch's scalars.
constexpr size_t constants_offset(size_t scalars_size) {
  return (scalars_size + 7) / 8 * 8;
}

bool are_dispatches(std::span<const Step> steps);

class Tape;

class PlanRunner {
 public:
  // `slots` has a binding for each argument and scratch area. Repeats rotate it.
  PlanRunner(Device& device, const Device::Batch& batch, const LoadedPlan& loaded,
             const pp_launch_desc& launch, std::span<pp_binding> slots, Arena& arena);

  void run(size_t omitted = 0) { run_steps(0, loaded_.plan->steps.size() - omitted); }
  // For a plan of dispatches: adds them to the tape, in place of the queue.
  void record(Tape& tape);

  // Whether memory may have changed, which matters after a failure and for an empty extent.
  bool has_enqueued() const { return enqueued_; }

 private:
  void run_steps(size_t begin, size_t end);
  void repeat(const Step& step, size_t begin);
  uint64_t repeat_as_graphs(const Step& step, size_t begin);
  void dispatch(const Step& step, pp_backend_function* function);
  void copy(const Step& step);
  void fill(const Step& step);
  void call_native(const Step& step);
  void rotate(const Step& step);
  size_t pack_scalars(const Step& step);
  void check(pp_status status, const char* action);

  Device& device_;
  const Device::Batch& batch_;
  pp_backend_queue* const queue_;
  Tape* tape_ = nullptr;
  const LoadedPlan& loaded_;
  const pp_launch_desc& launch_;
  std::span<pp_binding> slots_;
  Arena& arena_;
  std::span<pp_binding> bindings_;
  std::span<pp_native_binding> native_bindings_;
  bool enqueued_ = false;
  alignas(16) std::array<std::byte, PP_MAX_SCALAR_BYTES> scalars_;
};

}  // namespace pp::runtime
