#pragma once

#include "ir/stmt.hpp"

namespace pp::compiler {

// A pointer that only ever points into one local array, one of the module's, or what one region
// allocates, becomes an offset into it. So all the accesses of such an array name it.
void resolve_pointers(Function& function);

}  // namespace pp::compiler
