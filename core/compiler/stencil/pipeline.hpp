// When and where a pass needs each node, if it marches through the planes.
#pragma once

#include "stencil/pass.hpp"

namespace pp::compiler::stencil {

// A tap, seen from the node that it reads.
struct Use {
  int reader = 0;
  Offset offset{};
  int age = 0;  // in turns since the node made the plane that it reads
};

struct Timing {
  int lag = 0;     // turn p makes its plane p - lag
  int oldest = 0;  // of its uses
  Margins reach;   // the cells around the outputs' that need it; negative if it needs fewer
  std::vector<Use> uses;
};

struct Pipeline {
  std::vector<Timing> nodes;
  Margins halo;  // the greatest reach, and no less than 0
  // The planes [a, b) of the outputs take the turns [a + first_turn, b + last_lag).
  int first_turn = 0;
  int least_lag = 0;
  int last_lag = 0;

  int warm_up() const { return last_lag - first_turn; }
};

Pipeline make_pipeline(const Pass& pass);

}  // namespace pp::compiler::stencil
