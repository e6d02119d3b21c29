// What one launch does: a single sweep, or many steps of a time loop.
#pragma once

#include "stencil/tiling.hpp"

namespace pp::compiler::stencil {

// A sweep that runs by itself, in place.
class Single {
 public:
  // Throws Obstacle. Its chain has the nest's bindings and inputs.
  Single(const Sweep& sweep, const Nest& nest);

  const Chain& chain() const { return chain_; }
  const Prepared& pass(bool accumulates) const { return passes_[accumulates ? 1 : 0]; }

 private:
  Chain chain_;
  std::array<Prepared, 2> passes_;
};

struct Job {
  const Single* single = nullptr;
  const Rounds* rounds = nullptr;  // if there is no `single`
  int first_step = 0;
  int64_t steps = 1;
  int64_t slab_planes = 0;  // if not 0, a device has only so many of the grid's

  const Chain& chain() const { return single != nullptr ? single->chain() : rounds->chain(); }
  // That starts so many steps into the job.
  const Prepared& pass(int64_t done, int depth, bool accumulates) const;
};

// Where a field is: in its own array, or in the scratch area of this number.
constexpr int kHome = -1;

struct Stop {
  const Prepared* prepared = nullptr;
  std::vector<int> places;  // for each slot
  int steps = 1;
};

// A pass never writes what it reads, so fields go back and forth between their arrays and scratch.
struct Itinerary {
  std::vector<Stop> stops;
  std::vector<int> scratch;                    // for each area, a field whose layout it has
  std::vector<std::pair<int, int>> leftovers;  // fields, and the areas to copy them from at the end
};

// With passes of at most the tiling's depth, and of at most two different depths. Throws Obstacle.
Itinerary plan_itinerary(const Job& job, const Tiling& tiling);

// A scratch area is like its field's bytes, and as far past an aligned address.
int64_t origin_in_scratch(const Field& field);
Layout find_layout(const Chain& chain, const Stop& stop);

}  // namespace pp::compiler::stencil
