#pragma once

#include "ir/stmt.hpp"

namespace pp::compiler {

// Deals with arrays of which each thread has its own: those that a region declares or allocates,
// or a clause lists. One that a parallel loop fills before it reads is declared anew in each
// iteration, and one that it only updates is a reduction. Of any other that it writes, the
// directive promises nothing, so the loop is parallel only where that is proved.
// Gives whether it declared any.
bool privatise_scratch(Function& function);

}  // namespace pp::compiler
