// Decides, for each launch of a call, whether a team shares it, and launches those that it does.
#pragma once

#include "exec/stencil_loop.hpp"
#include "split/pieces.hpp"
#include "split/slab_plan.hpp"
#include "split/slab_run.hpp"

namespace pp::compiler::split {

class Splitter {
 public:
  Splitter(pp_context* context, Team team, Recorder& recorder, Shelves::Buffers& shelves);
  Splitter(const Splitter&) = delete;

  const Team& team() const { return team_; }
  Traffic& traffic() { return traffic_; }

  // Pieces merge their results on the host, so none may stay on a device.
  bool needs_results() const { return needs_results_; }

  // A shape that stands for many values of an input depends on what ran before, which ranks need
  // not agree on, and cannot be cut.
  bool allows_spans() const { return !team_.is_active() || team_.is_optional(); }

  // Otherwise the launch may go to the core as usual.
  bool takes(const Whole& whole) {
    return (team_.is_active() || team_.has_dropped()) && judge(whole);
  }

  // Launches it in whichever way it can be, and records that. A refusal has had no effect.
  pp_status launch(const Whole& whole, const std::string& why_serial);

  // The same for a time loop's steps. The first throws Obstacle if they must go one by one, and the
  // second gives how many it has taken.
  bool takes_steps(const std::shared_ptr<StencilLoop>& loop, int64_t steps, double repeats);
  int64_t launch_steps(const std::shared_ptr<StencilLoop>& loop, int first_step, int64_t steps,
                       const pp_launch_desc& desc);

 private:
  struct Stencil {
    std::unique_ptr<SlabKernel> own_kernel;  // of a single sweep
    std::optional<SlabPlan> plan;
    std::string obstacle;  // if there is no plan
    bool is_split = false;
  };

  bool judge(const Whole& whole);
  const Division& find_division(const Whole& whole);
  Stencil* find_sweep(const Whole& whole);
  void note_whole(const Whole& whole, const std::string& why);
  void run_slabs(const WholeSteps& whole, SlabPlan& plan, int first_step, int64_t steps);
  pp_status launch_whole(const Whole& whole, const std::string& why_serial);
  pp_status launch_on_first_rank(const Whole& whole, const std::string& why_serial);

  pp_context* context_;
  Team team_;
  Recorder& recorder_;
  Traffic traffic_{team_};
  Pieces pieces_;
  Shelves shelves_;
  bool needs_results_;
  bool has_given_up_ = false;

  // Keyed by all that they depend on, so that ranks make new ones at the same launches.
  std::map<std::vector<int64_t>, Division> divisions_;
  std::map<std::vector<int64_t>, std::pair<std::shared_ptr<const stencil::Single>, Stencil>>
      sweeps_;
  std::map<std::shared_ptr<StencilLoop>, Stencil> time_loops_;
  Division undivided_;
};

}  // namespace pp::compiler::split
