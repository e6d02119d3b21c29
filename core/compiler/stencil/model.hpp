// What a pass is expected to cost under a tiling. It only has to tell the good from the hopeless.
#pragma once

#include "stencil/tiling.hpp"

namespace pp::compiler::stencil {

// Of one cell.
struct Load {
  double fp32 = 0;  // instructions; integer ones too
  double fp64 = 0;
  double taps = 0;
  int bytes_in = 0;
  int bytes_out = 0;
  int widest = 1;         // element, in bytes
  int carried_words = 0;  // from one turn to the next
  int source_words = 0;
  int nodes = 0;  // that are computed
};
Load weigh(const Prepared& prepared);

struct Estimate {
  double seconds = 0;
  int64_t pieces = 1;  // as in Layout
  int registers = 0;   // of a lane
  bool fits = true;
};
Estimate estimate(const Prepared& prepared, const Load& load, const Tiling& tiling,
                  const Extents& extents, const Target& target);

}  // namespace pp::compiler::stencil
