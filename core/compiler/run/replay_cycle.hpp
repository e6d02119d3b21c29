// Proves that a counted loop's trips repeat, so that the host need not run them.
//
// Suppose that some trips leave every variable as they found it, never read the loop's counter,
// touch no array on the host, and only queue launches. The next trips then start from the same
// state, and can do nothing but the same.
#pragma once

#include "run/replay_queue.hpp"

namespace pp::compiler {

class Cycle {
 public:
  Cycle(Interpreter& host, LaunchQueue& queue) : host_(host), queue_(queue) {}

  // Only the loop that was entered last is followed. Null ends that.
  void follow(const Stmt* loop);
  // Begins the proof anew at this trip.
  void restart(int64_t done);

  // The host did something that the proof does not allow for.
  void disturb() { taken_at_ = -1; }

  // At the start of a trip. Gives the trips in the cycle, or 0 if none is known yet.
  int64_t find_period(const Stmt& loop, int64_t done);

  // Queues the cycle's launches again. `first` gives the figures of the trip that it starts with.
  // Gives how often it did so: at least once, and at most `most` times.
  int64_t repeat(int64_t most, Queued first, bool is_outermost);

 private:
  void take_snapshot(const Stmt& loop, int64_t done);

  Interpreter& host_;
  LaunchQueue& queue_;
  const Stmt* loop_ = nullptr;
  int64_t next_snapshot_ = 0;

  int64_t taken_at_ = -1;
  std::vector<uint64_t> snapshot_;
  std::vector<uint64_t> state_;
  uint64_t flushes_ = 0;
  size_t first_launch_ = 0;
  size_t first_scalar_ = 0;

  int64_t period_ = 0;
  int64_t next_start_ = 0;  // of a cycle
  std::vector<Queued> launches_;
  std::vector<uint64_t> scalars_;
};

}  // namespace pp::compiler
