// What the lanes of a marching group pass to each other through shared memory, and when.
#pragma once

#include <set>

#include "stencil/tiling.hpp"

namespace pp::compiler::stencil {

// A cell, in terms of the lane that has it.
struct Owner {
  int down = 0;  // lanes from the one that asks
  int across = 0;
  int row = 0;
  int column = 0;
};
Owner find_owner(const Tiling& tiling, int row, int column);

struct Share {
  int phase = 0;  // of the turn, in which the node is made. Barriers part the phases
  int slots = 0;  // planes that must be kept; 0 if no other lane reads any
  std::set<int> rows;
  std::set<std::pair<int, int>> cells;  // that lanes along x need, if they cannot shuffle
};

struct Exchange {
  std::vector<Share> nodes;
  int last_phase = 0;
  bool starts_with_barrier = false;

  int barriers() const { return last_phase + (starts_with_barrier ? 1 : 0); }
};

Exchange plan_exchange(const Prepared& prepared, const Tiling& tiling);

// Whether a source arrives through shared memory.
bool is_fetched(const Slot& slot, const Tiling& tiling, int grain);

int64_t count_shared_bytes(const Prepared& prepared, const Tiling& tiling,
                           const Exchange& exchange);

}  // namespace pp::compiler::stencil
