// The host's side of a schedule, as plain data: how to get from a shape to dispatches.
#pragma once

#include "schedule/formula.hpp"
#include "schedule/schedule.hpp"

namespace pp::compiler {

// Formulas may name `workers`, `splits`, `inputN`, `offsetN`, `lowN`, `highN`, `firstN` and
// `lengthN` (as in ArrayParameters), and `valueN`, which is the Nth of `values`.
struct Recipe {
  struct Dispatch {
    std::string entry;
    int group_size = 1;
    Formula groups;
  };

  std::string name;
  std::string description;
  std::vector<Formula> values;
  std::vector<Formula> constants;  // after the inputs, in the block of scalars
  std::vector<Formula> scratch_bytes;
  std::vector<Dispatch> dispatches;
};

// `unit_name` is what Unit::add was given.
Recipe make_recipe(const Schedule& schedule, const std::string& unit_name);

// All that the recipe's formulas can name.
NamedValues prepare_values(const Recipe& recipe, const Situation& situation,
                           const Geometry& geometry);

}  // namespace pp::compiler
