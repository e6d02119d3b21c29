// Launches that have been put off. The core gets each run of them that repeats as one loop.
#pragma once

#include <perfport/loop.h>

#include <span>

#include "run/step_fuser.hpp"

namespace pp::compiler {

class LaunchQueue {
 public:
  // The queue starts short, so that the device soon has work, and grows until it hides what a call
  // of the core costs. The lengths of most rounds divide these.
  static constexpr size_t kFirstCapacity = 120;
  static constexpr size_t kCapacity = 960;
  // Each flush of a stencil's steps ends with a single one, and should not split a step.
  static constexpr size_t kStencilCapacity = 5040;

  LaunchQueue(Executable& executable, Launcher& launcher, Progress& progress)
      : recorder_(launcher.recorder()),
        splitter_(launcher.splitter()),
        progress_(progress),
        fuser_(executable, launcher, progress) {}

  void push(const Queued& launch, std::span<const uint64_t> scalars);
  // Leaves the queue empty, even if it throws. `cause` is why what has not repeated yet never will.
  void flush(const char* cause);

  std::span<const Queued> launches() const { return launches_; }
  std::span<const uint64_t> scalars() const { return scalars_; }  // of each launch in turn
  uint64_t flushes() const { return flushes_; }

 private:
  struct Run {
    size_t round;
    size_t length;
  };

  void send_all(const char* cause);
  void send_between(size_t begin, size_t end, const char* cause);
  Run find_run(size_t first, size_t end) const;
  void send(size_t first, Run run, const char* cause);

  bool is_split(size_t round) const;
  void send_split();
  void note_launched(size_t step, pp_device* device, uint64_t count);
  void clear();

  Recorder& recorder_;
  split::Splitter& splitter_;
  Progress& progress_;
  StepFuser fuser_;
  std::vector<Queued> launches_;
  std::vector<uint64_t> scalars_;
  size_t capacity_ = kFirstCapacity;
  uint64_t flushes_ = 0;

  // Of the run in hand.
  std::span<const Queued> run_;
  size_t scalars_sent_ = 0;
  uint64_t launched_ = 0;
  std::vector<pp_launch_desc> descs_;
  std::vector<pp_loop_step> steps_;
  std::exception_ptr interruption_;
};

}  // namespace pp::compiler
