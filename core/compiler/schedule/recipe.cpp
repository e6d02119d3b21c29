#include "schedule/recipe.hpp"

#include "schedule/entry_name.hpp"

namespace pp::compiler {

Recipe make_recipe(const Schedule& schedule, const std::string& unit_name) {
  std::map<Variable, std::string> names = {{schedule.workers, "workers"},
                                           {schedule.splits, "splits"}};
  for (size_t i = 0; i < schedule.inputs.size(); i++) {
    names[schedule.inputs[i]] = cat("input", i);
  }
  for (size_t i = 0; i < schedule.parameters.size(); i++) {
    const ArrayParameters& array = schedule.parameters[i];
    names[array.byte_offset] = cat("offset", i);
    names[array.low] = cat("low", i);
    names[array.high] = cat("high", i);
    names[array.first] = cat("first", i);
    names[array.length] = cat("length", i);
  }
  Recipe recipe{.name = schedule.name, .description = schedule.description};
  for (const Stmt& stmt : schedule.setup) {
    recipe.values.push_back(make_formula(stmt.value, names));
    names[stmt.variable] = cat("value", recipe.values.size() - 1);
  }
  for (const Variable& constant : schedule.constants) {
    recipe.constants.push_back(names.at(constant));
  }
  for (const Expr& bytes : schedule.scratch_bytes) {
    recipe.scratch_bytes.push_back(make_formula(bytes, names));
  }
  for (const Stage& stage : schedule.stages) {
    recipe.dispatches.push_back(
        {entry_name(unit_name, stage.name), stage.group_size, make_formula(stage.groups, names)});
  }
  return recipe;
}

NamedValues prepare_values(const Recipe& recipe, const Situation& situation,
                           const Geometry& geometry) {
  const auto& [scalars, arrays, span] = situation.arguments;
  NamedValues values = {{"workers", {.i = geometry.workers}}, {"splits", {.i = geometry.splits}}};
  for (size_t i = 0; i < situation.nest.inputs.size(); i++) {
    const auto known = scalars.find(situation.nest.inputs[i].variable.get());
    if (known != scalars.end()) {
      values[cat("input", i)] = known->second;
    }
  }
  for (size_t i = 0; i < arrays.size(); i++) {
    values[cat("offset", i)].i = arrays[i].byte_offset;
    values[cat("low", i)].i = arrays[i].low;
    values[cat("high", i)].i = arrays[i].high;
    values[cat("first", i)].i = static_cast<int64_t>(situation.facts.touched[i].low);
    values[cat("length", i)].i = static_cast<int64_t>(situation.facts.touched[i].size());
  }
  for (size_t i = 0; i < recipe.values.size(); i++) {
    const Scalar value = evaluate_formula(recipe.values[i], values);
    values[cat("value", i)] = value;
  }
  return values;
}

}  // namespace pp::compiler
