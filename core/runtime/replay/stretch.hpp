// Replays rounds of a loop on the device that has just run one, with their buffers locked once.
// Whatever is out of the ordinary ends the replay, and is left to a launch that is placed.
#pragma once

#include "kernel/launch.hpp"
#include "placement/placer.hpp"
#include "replay/loop.hpp"

namespace pp::runtime {

class Stretch {
 public:
  // `placed` is the round before `round`, all on one device.
  Stretch(Loop& loop, std::span<const Placed> placed, uint64_t round);

  // Before each run. False while some kernel's variant is in doubt.
  bool settle();

  // That other threads can wait for, given what a round has lately taken the host.
  uint64_t most_rounds(double seconds_per_round) const;
  // Rounded down, if that leaves any, so that no odd rounds follow the last graph.
  uint64_t in_whole_graphs(uint64_t rounds) const;

  // Stops early at a launch that it cannot make, with that launch's data intact.
  void run(uint64_t first_round, uint64_t rounds);
  uint64_t launched() const { return launched_; }  // by the last run, also if it threw

 private:
  struct Part {
    std::optional<Launch> launch;
    SharedVerdict verdict;
    std::vector<pp_binding> slots;
    bool has_work = false;  // an empty extent has none, and leaves even a discarded range alone
  };

  bool is_resident() const;
  bool bind(Residency& residency);
  void enqueue(uint64_t first_round, uint64_t rounds);
  void play_graphs(const Device::Batch& batch, uint64_t first_round, uint64_t rounds);
  bool dispatch(const Device::Batch& batch, uint64_t first_round, uint64_t rounds);
  void commit(const Device::Batch& batch, size_t steps);
  void lose_results(const Device::Batch& batch, size_t begin, size_t end);

  Loop& loop_;
  const std::span<const Placed> placed_;
  Device& device_;
  Arena arena_;
  std::vector<Part> parts_;  // by step
  std::vector<const LoadedPlan*> plans_;
  std::span<BufferUse> uses_;
  std::vector<uint64_t> scratch_sizes_;  // the steps take turns with it
  std::vector<pp_binding> rotated_;
  double device_seconds_ = 0;  // of a round, by the roofline
  bool wants_graphs_ = false;
  uint64_t launched_ = 0;
};

}  // namespace pp::runtime
