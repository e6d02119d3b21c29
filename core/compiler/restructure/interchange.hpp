// Bringing independent loops outwards, by interchange and by fusion. These only propose: the result
// means the same as the source if each loop that they moved is then proved independent.
#pragma once

#include "analysis/nest.hpp"

namespace pp::compiler {

struct Moves {
  VariableSet to_prove;            // the counters of those loops
  std::vector<std::string> notes;  // for explanations
};

// Whether an inner loop looks as if each iteration had elements of its own to store.
bool looks_independent(const Nest& nest, const Stmt& loop);

// Sinks each loop of the block that carries a value in memory below those inside it that do not.
// If `fuses`, neighbours with equal counts become one loop.
void hoist_independent_loops(const Nest& nest, Block& block, bool fuses, Moves& moves);

// Gives whether there was any loop to sink this one below.
bool sink_loop(const Nest& nest, Stmt& loop, Moves& moves);

}  // namespace pp::compiler
