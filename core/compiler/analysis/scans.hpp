#pragma once

#include "ir/stmt.hpp"

namespace pp::compiler {

// Turns each loop with a `scan` directive into a loop that computes the terms, the library's scan
// of those, and a loop that does the rest. Where that could change a result, as when arguments
// overlap, the loop runs serially instead: it is then marked Auto, with the reason as its `text`.
//
// The directive is an assignment of each variable to itself, whose `text` is "inclusive" or
// "exclusive". The loop lists those variables as reductions.
void lower_scans(Function& function);

}  // namespace pp::compiler
