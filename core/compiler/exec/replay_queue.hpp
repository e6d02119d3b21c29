// Launches that have been put off. The core gets each run of them that repeats as one loop.
#pragma once

#include <perfport/loop.h>

#include <span>

#include "exec/launcher.hpp"
#include "exec/progress.hpp"

namespace pp::compiler {

// What became of one loop's launches, for its explanation.
struct Fate {
  size_t round = 0;  // the launches in a round, if they repeated
  bool was_replayed = false;
  const char* obstacle = nullptr;  // the first
};

// A launch but for its scalars. Its address is its identity.
struct Prepared {
  const Loop* loop;
  Rehearsal rehearsal;
  Fate* fate;
};

struct Queued {
  const Prepared* launch;
  double trip_count;
  uint64_t trips_done;  // of the outermost loop
};

class LaunchQueue {
 public:
  // The queue starts short, so that the device soon has work, and grows until it hides what a call
  // of the core costs. The lengths of most rounds divide these.
  static constexpr size_t kFirstCapacity = 120;
  static constexpr size_t kCapacity = 960;

  LaunchQueue(Recorder& recorder, Progress& progress) : recorder_(recorder), progress_(progress) {}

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
  Run find_run(size_t first) const;
  void send(size_t first, Run run, const char* cause);
  void note_launched(size_t step, pp_device* device, uint64_t count);
  void clear();

  Recorder& recorder_;
  Progress& progress_;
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
