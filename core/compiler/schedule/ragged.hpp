// Rows of uneven length that lie one after another, as in a sparse matrix. A group loads all its
// rows as one stretch, a window at a time, and each row's own lane then takes its part in order. So
// loads coalesce and are shared evenly, however long a row is, and no sum is regrouped.
#pragma once

#include "schedule/builder.hpp"
#include "schedule/survey.hpp"

namespace pp::compiler {

// Nothing if the nest has no such loop, or another schedule suits it better. `workers` is as in
// Geometry, whose `splits` becomes the lanes of a group for each of its rows.
std::optional<Decision> choose_ragged(const Survey& survey, const Leaning& leaning,
                                      int64_t workers);

Stage map_ragged(Builder& builder, const Band& band);

}  // namespace pp::compiler
