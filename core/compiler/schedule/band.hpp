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

// The loops, outermost first, whose shape lets them join the band: each is all that the one before
// holds, apart from assignments and tests that can be repeated inside it.
std::vector<const Stmt*> perfect_loops(const Nest& nest, const Stmt& outer);

Band make_band(const Nest& nest, const Stmt& outer, int depth, int lane_dimension);

Expr count_points(const std::vector<Dimension>& dimensions);
Expr number_point(const std::vector<Dimension>& dimensions);

// Assigns the counters of the point with that number.
Block locate_point(const std::vector<Dimension>& dimensions, Expr number);

}  // namespace pp::compiler
