#pragma once

#include "ir/walk.hpp"

namespace pp::compiler {

struct Propagation {
  // Values that read these are substituted whatever their type, so that an update which passes
  // through temporaries can be recognised as a reduction.
  VariableSet followed;
  // Arrays that do not change. Integers loaded from them are substituted in indices and conditions.
  VariableSet constant_arrays;
  // Whether updates of the followed variables get all their terms spelled out, floating ones too.
  bool spells_out_terms = false;
};

// Replaces reads of integer variables by their definitions, through branches too, so that indices,
// bounds and conditions speak of loop counters and inputs. The definitions stay, mostly dead.
void propagate(Block& block, const Propagation& options = {});

}  // namespace pp::compiler
