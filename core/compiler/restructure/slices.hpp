// Distribution. A slice of a nest has some of its effects, and all that they need: tests and
// scalars are computed again in every slice that uses them.
#pragma once

#include <set>

#include "analysis/nest.hpp"

namespace pp::compiler {

// Stores, atomics and updates of accumulators, numbered in the order of the text.
using Effects = std::set<int>;

// Neighbouring effects within one loop.
struct EffectGroup {
  Effects effects;
  // They update tallies at elements that only inner loops choose, as in `y[j] += a[i][j] * x[i]`.
  bool is_by_column = false;
};
std::vector<EffectGroup> group_effects(const Nest& nest);

// The outer loop as it was before analysis. Its accesses and loops keep their sites.
Stmt outer_loop_of(const Nest& nest);

// The nest around another outer loop, with those of its accumulators and tallies that this updates.
Nest nest_around(Nest nest, Stmt outer);

Stmt slice(const Nest& nest, const Effects& effects);

// The loops that must be independent for the slices to run one after another. Nothing if no
// property of the loops would allow that.
std::optional<std::set<int>> find_conditions(const Nest& nest, const std::vector<Effects>& slices);

// Passes the results of inner loops to a later loop of tallies through new arrays, with an element
// for each outer iteration, so that those loops need not run twice. The arrays come last, and their
// bindings just before that of the results.
Nest with_temporaries(Nest nest);

}  // namespace pp::compiler
