#pragma once

#include <unordered_set>

#include "ir/stmt.hpp"

namespace pp::compiler {

// The floating assignments and stores through which a loop may carry a sum from trip to trip. When
// some releases of gcc vectorise such a sum in order, they count some terms twice and drop others.
std::unordered_set<const Stmt*> find_running_sums(const Block& body);

}  // namespace pp::compiler
