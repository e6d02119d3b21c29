#pragma once

#include "ir/walk.hpp"

namespace pp::compiler {

// The variables that only ever hold an element of 32 or 64 bits, or what arithmetic makes of one
// without limiting it, as a particle's cell is made of its place.
VariableSet find_loaded_variables(const Block& body);

}  // namespace pp::compiler
