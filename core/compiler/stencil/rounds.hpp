// A chain that goes round and round, as a time loop's does, cut into steps.
#pragma once

#include <mutex>

#include "stencil/pipeline.hpp"

namespace pp::compiler::stencil {

// A pass, ready for a schedule.
struct Prepared {
  Pass pass;
  Pipeline pipeline;
  std::string text;
};
Prepared prepare_pass(Pass pass, bool accumulates, bool may_reorder);

class Rounds {
 public:
  // Throws Obstacle.
  Rounds(Chain chain, bool may_reorder);

  const Chain& chain() const { return chain_; }
  size_t first_sweep() const { return first_; }  // of step 0
  size_t sweeps_per_step() const { return length_; }
  int steps_per_round() const { return static_cast<int>(chain_.sweeps.size() / length_); }

  // Whether something will read what a field that the chain writes holds before that step.
  bool is_live(int step, int field) const {
    return sweeps_to_overwrite_[sweep_of(step)][field] == 0 && is_written(field);
  }
  // How many sweeps from that step on it takes to overwrite the others, which passes leave stale.
  size_t count_tail(int step) const;

  // Any thread may ask. Throws Obstacle.
  const Prepared& pass(int step, int depth, bool accumulates) const;

 private:
  size_t sweep_of(int step) const { return (first_ + step * length_) % chain_.sweeps.size(); }
  bool is_written(int field) const { return !chain_.fields[field].written.is_empty(); }
  std::vector<bool> live_at(size_t sweep) const;
  std::string outline(size_t sweep) const;
  bool drops_scratch() const;

  Chain chain_;
  bool may_reorder_;
  size_t first_ = 0;
  size_t length_ = 1;
  // By sweep and field. Every call asks, and finding out walks all the terms.
  std::vector<std::vector<size_t>> sweeps_to_overwrite_;

  mutable std::mutex mutex_;
  mutable std::map<std::tuple<int, int, bool>, Prepared> passes_;
};

}  // namespace pp::compiler::stencil
