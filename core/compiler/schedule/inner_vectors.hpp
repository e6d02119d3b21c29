// Vectors along a lane's own inner loops. Where each lane has a short row to itself, as with the
// features of a point, that takes a fraction of the loads, and keeps the order of its sums.
#pragma once

#include "schedule/builder.hpp"
#include "schedule/survey.hpp"

namespace pp::compiler {

// Gives layouts to a choice of Points that has no vectors along its lanes, if any loop gains.
void choose_inner_vectors(const Survey& survey, Choice& choice);

// The body, with vectors in the loops that those layouts are for.
Block with_inner_vectors(const Builder& builder, Block body);

}  // namespace pp::compiler
