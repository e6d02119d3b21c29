#pragma once

#include "schedule/builder.hpp"

namespace pp::compiler {

// When the band has too few points to fill a device, the inner reduction's pieces become points.
struct SplitBands {
  Band pieces;  // each leaves a partial result
  Band totals;  // the original, with its loop running over the partial results
};

// Pieces start at multiples of `granule`, which keeps vectors aligned.
SplitBands split_reduction(Builder& builder, const Band& band, const SharedLoop& loop,
                           int64_t granule);

}  // namespace pp::compiler
