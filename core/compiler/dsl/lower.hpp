#pragma once

#include "dsl/graph.hpp"
#include "ir/stmt.hpp"

namespace pp::compiler::dsl {

constexpr std::string_view kFunctionName = "run";

// The function run(steps, fields..., params...), as a plain time loop. Each step is perfect
// parallel nests: one for each stage that is kept in an array, then those that compute every
// next_FIELD, and then those that copy these back. Fusing them is left to the schedules.
Function lower(std::shared_ptr<const Graph> graph);

}  // namespace pp::compiler::dsl
