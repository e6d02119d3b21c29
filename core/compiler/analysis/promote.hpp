#pragma once

#include <functional>

#include "ir/walk.hpp"

namespace pp::compiler {

using MayAlias = std::function<bool(const Variable&, const Variable&)>;

// Keeps an element that an inner loop accumulates into, as in `y[i] += a[i][j] * x[j]`, in a
// variable, where it can be recognised as a reduction.
void promote_elements(Block& block, const MayAlias& may_alias, const VariableSet& constant_arrays);

}  // namespace pp::compiler
