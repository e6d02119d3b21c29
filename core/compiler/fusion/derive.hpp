// A loop that does the work of one or more of the program's launches, more cheaply.
#pragma once

#include "analysis/outline.hpp"

namespace pp::compiler {

struct Derivation {
  int first = 0;
  int count = 1;       // of loops, which are fused
  CellSet taken;       // the scalars that it reads from their cells
  bool keeps = false;  // its results go to cells, and so do those of the scalar code after it

  bool operator==(const Derivation&) const = default;
};

// What suits the loops from `first` on, when the scalars `on_device` are in their cells and the
// innermost `single_trips` loops around them have one trip each.
Derivation choose_derivation(const Program& program, int first, int count, const CellSet& on_device,
                             bool is_waiting_costly, int single_trips);

struct DerivedLoop {
  Loop loop;
  int launches = 1;  // Launch statements that it stands for
  CellSet outputs;
};
DerivedLoop derive_loop(const Program& program, const Derivation& derivation);

}  // namespace pp::compiler
