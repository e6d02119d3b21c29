// A device's graphs: when one is worth making, and which of those that were kept can serve again.
#pragma once

#include <perfport/plugin_graph.h>

#include <functional>
#include <span>

#include "kernel/plan.hpp"
#include "replay/tape.hpp"

namespace pp::runtime {

// Work that repeats. Every round dispatches the same functions.
struct Rounds {
  uint64_t count;
  double expected;  // these and the ones that are likely to follow
  bool are_alike;   // in their scalars too
  std::span<const LoadedPlan* const> plans;
  std::function<void(Tape& tape, uint64_t round)> record;
};

class Graphs {
 public:
  static bool are_offered(const Device& device);
  static uint64_t rounds_in_graph(size_t dispatches_in_round);
  // For a device that offers them. The result may be used while the batch lives.
  static Graphs& of(Device& device, const Device::Batch& batch);

  explicit Graphs(Device& device);
  Graphs(const Graphs&) = delete;
  Graphs& operator=(const Graphs&) = delete;
  ~Graphs();

  // Enqueues the first rounds, as many as pay, and counts them in `played`, which starts at 0. If
  // it throws, some of the next round and those after it may have run too.
  void play(const Device::Batch& batch, const Rounds& rounds, uint64_t& played);

 private:
  struct Graph {
    pp_backend_graph* handle = nullptr;
    Tape tape;
    std::vector<std::weak_ptr<const Plan>> plans;  // which keep its functions loaded
    uint64_t frees = 0;  // the device's, when it was last brought up to date
    Horizon launches;
    bool is_broken = false;

    bool is_dead() const;
  };
  // How often a graph that does not exist would have been launched.
  struct Wish {
    uint64_t fingerprint = 0;
    double launches = 0;
    bool is_refused = false;
  };

  // These give a graph that does what `tape_` says, or fail to.
  Graph* obtain(const Rounds& rounds, uint64_t launches, double expected_launches);
  Graph* create(const Rounds& rounds);
  bool update(Graph& graph, const Rounds& rounds);

  bool is_current(const Graph& graph) const;
  void adopt(Graph& graph, const Rounds& rounds) const;
  Graph* touch(Graph& graph);
  Wish& wish_for(uint64_t fingerprint);
  bool make_room();

  Device& device_;
  const pp_plugin_graph plugin_;
  Tape tape_;                  // what is wanted now
  std::vector<Graph> graphs_;  // least recently used first
  std::array<Wish, 64> wishes_;
  size_t wishes_made_ = 0;
};

}  // namespace pp::runtime
