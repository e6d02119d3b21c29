#pragma once

#include "analysis/outline.hpp"

namespace pp::compiler {

// Throws if, whatever the arguments, one iteration of the loop uses an element that another stores.
// Dependences that show only in the arguments are found at each call, and make the loop serial.
void refuse_provable_dependence(const Loop& loop);

}  // namespace pp::compiler
