// An index that an `if` chooses, such as an upwind cell's, cannot be written in terms of a test
// that loads a changing array. It can in terms of a variable that holds the test's outcome.
#pragma once

#include "analysis/propagate.hpp"

namespace pp::compiler {

// For a block that has been propagated. Gives whether to do that again.
bool name_tests_of_indices(Block& body, const Propagation& options);

}  // namespace pp::compiler
