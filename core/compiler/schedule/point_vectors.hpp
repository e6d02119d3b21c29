// A point that reads or writes a short row, as in `q[4 * cell[i] + k]`, moves it as vectors.
#pragma once

#include "schedule/builder.hpp"
#include "schedule/survey.hpp"

namespace pp::compiler {

// Sets the choice's aligned arrays, if there are such rows and no other vectors.
void choose_point_vectors(const Survey& survey, Choice& choice);

// Joins accesses that are sure to happen together, so that no further element is touched.
void join_point_vectors(const Builder& builder, Block& block);

}  // namespace pp::compiler
