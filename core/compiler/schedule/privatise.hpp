// Private copies of an array that a loop only updates, such as a histogram.
#pragma once

#include "schedule/builder.hpp"

namespace pp::compiler {

// Folds copies in scratch into the array, in a fixed order.
struct TallyMerge {
  Band band;
  SharedLoop loop;
};

// Where lanes have a column of a tally each, gives each lane several rows, to load them together.
Band with_rows_together(const Builder& builder, Band band);

// Sends the stage's updates of the nest's tally with that number to where the choice says.
std::optional<TallyMerge> privatise(Builder& builder, size_t number, Stage& stage);

}  // namespace pp::compiler
