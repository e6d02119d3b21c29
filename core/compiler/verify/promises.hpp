// What a marked loop's directive promises, by the language's rules, and so which conflicts between
// its iterations are races.
#pragma once

#include <unordered_set>

#include "ir/walk.hpp"

namespace pp::compiler::checking {

// The sets hold the loop's Stores and Atomics.
struct Promises {
  bool is_independent = false;  // where its `promise` holds
  VariableSet carried;          // scalars that an iteration may read from the one before
  std::unordered_set<const Stmt*> constant_stores;  // of one value in every iteration
  std::unordered_set<const Stmt*> marks;            // made only after a test of the same array
  std::unordered_set<const Stmt*> accumulations;    // that keep the loop serial where they collide
};

// `reduced` holds what its own clauses, and those around it, list as reductions.
Promises find_promises(const Stmt& loop, bool is_inner, const VariableSet& reduced);

// Whether a Store or an Atomic computes the new value from the old.
bool is_update(const Stmt& stmt);

// Whether every iteration stores new values into some of the same elements, as those of a time loop
// do.
bool repeats_its_stores(const Stmt& loop);

VariableSet atomic_scalars(const Stmt& loop);

}  // namespace pp::compiler::checking
