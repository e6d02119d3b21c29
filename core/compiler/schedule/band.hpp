// The outer loops of a nest, seen as one rectangular space of independent points.
#pragma once

#include "analysis/nest.hpp"

namespace pp::compiler {

struct Dimension {
  Variable counter;
  Expr count;  // positive, and known to the host
};

struct Band {
  std::vector<Dimension> dimensions;  // the last varies fastest
  Block body;
  std::vector<Accumulator> accumulators;
};

// The loop that is all that the block holds, apart from assignments and tests that can be repeated
// inside it. Null if there is none.
const Stmt* sole_inner_loop(const Nest& nest, const Block& block);

// The loops, outermost first, whose shape lets them join the band: each is the sole inner loop of
// the one before, with a count that the host knows.
std::vector<const Stmt*> perfect_loops(const Nest& nest, const Stmt& outer);

Band make_band(const Nest& nest, const Stmt& outer, int depth, int lane_dimension);

Expr count_points(const std::vector<Dimension>& dimensions);
Expr number_point(const std::vector<Dimension>& dimensions);

// Assigns the counters of the point with that number.
Block locate_point(const std::vector<Dimension>& dimensions, Expr number);

}  // namespace pp::compiler
