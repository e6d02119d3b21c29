// How a team takes one stencil through a call: how many steps go between exchanges, and how thick
// each member's slab is.
#pragma once

#include "exec/slab_kernel.hpp"
#include "split/slab_route.hpp"
#include "split/traffic.hpp"

namespace pp::compiler::split {

class SlabPlan {
 public:
  // Throws Obstacle.
  SlabPlan(SlabKernel& kernel, const Team& team);

  // Whether "all" should split a run of so many steps, which will be repeated.
  bool gains(int64_t steps, double repeats) const;

  // Of the steps that are left, those to take before the slabs are sized again.
  int64_t find_stretch(int first_step, int64_t steps) const;

  // The best that the steps allow, and the members have room for. Throws Obstacle.
  SlabRoute find_route(int first_step, int64_t steps) const;

  // Follows the speeds that the members have shown, once that is worth moving planes.
  const Cuts& rebalance();

 private:
  std::vector<double> rate_depths(int member) const;
  void require_room(const SlabRoute& route) const;

  SlabKernel& kernel_;
  const Team& team_;
  int64_t planes_;
  double bytes_ = 0;             // of the fields and their scratch
  double halo_bytes_ = 0;        // for one step
  std::vector<int> depths_;      // that suit every member, best first
  std::vector<double> seconds_;  // of a step of the whole grid, on each member
  bool has_moved_ = false;
  int stretches_ = 0;
  Cuts cuts_;
};

}  // namespace pp::compiler::split
