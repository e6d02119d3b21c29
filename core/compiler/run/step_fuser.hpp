// Finds the runs of queued launches that are the steps of a stencil, and launches them as that.
#pragma once

#include "exec/progress.hpp"
#include "run/queued.hpp"

namespace pp::compiler {

class StepFuser {
 public:
  struct Run {
    size_t first = 0;  // of the launches whose work it does
    int64_t steps = 0;
    std::shared_ptr<StencilLoop> loop;
    std::vector<pp_view> views;
    std::vector<uint64_t> scalars;  // but for the weights
    double trips_per_launch = 0;
    bool is_split = false;
  };

  StepFuser(Executable& executable, Launcher& launcher, Progress& progress)
      : executable_(executable),
        recorder_(launcher.recorder()),
        splitter_(launcher.splitter()),
        progress_(progress) {}

  // The first that starts at `from` or later. Tells the fates of the launches before it what
  // prevents theirs. `scalars` are those of each launch in turn.
  std::optional<Run> find(std::span<const Queued> launches, std::span<const uint64_t> scalars,
                          size_t from);

  // Once the launches before it are sent. Gives how many it has stood for: fewer than its steps
  // have if the core refuses it.
  size_t launch(Run run, std::span<const Queued> launches);

 private:
  using Scalars = std::vector<const uint64_t*>;  // of each launch

  // Throws Obstacle.
  std::optional<Run> examine(std::span<const Queued> launches,
                             std::span<const uint64_t* const> scalars, size_t round);
  void read_weights(Run& run) const;
  size_t launch_split(const Run& run, std::span<const Queued> own);
  int64_t find_stretch(const Run& run, pp_device* pinned) const;
  void require_room(const Run& run, pp_device* pinned) const;

  Executable& executable_;
  Recorder& recorder_;
  split::Splitter& splitter_;
  Progress& progress_;
  // Those that the call has launched, which its report may need; and why, if the core refused one.
  std::map<std::shared_ptr<StencilLoop>, std::string> refusals_;
};

}  // namespace pp::compiler
