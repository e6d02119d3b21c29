// How long a nest's private arrays are on one call.
#pragma once

#include "analysis/facts.hpp"

namespace pp::compiler {

struct PrivateExtent {
  int64_t capacity = 0;    // elements that there is room for
  bool is_capped = false;  // an iteration may ask for more, so every index is checked
};

// `ranges` are those where the array is declared. Throws if it is sure to be too long.
PrivateExtent find_private_extent(const Nest& nest, const Array& array, Ranges& ranges);

// Whether the index is below the array's length in the same iteration.
bool is_inside_private(const Nest& nest, const Array& array, const Expr& index, Ranges& ranges);

}  // namespace pp::compiler
