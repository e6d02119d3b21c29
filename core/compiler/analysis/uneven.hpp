// Loops over rows of uneven length, which lie one after another: `for (k = start[i]; ...) a[k]`.
#pragma once

#include "analysis/facts.hpp"

namespace pp::compiler {

// The s of an index that is s + counter, where data gives s. Null if it is anything else.
Expr find_row_start(const Nest& nest, const Expr& index, int loop);

// The mean length, if the arrays hold nothing but the rows and their starts.
std::optional<double> estimate_row_length(const Nest& nest, const Arguments& arguments, int loop);

}  // namespace pp::compiler
