#pragma once

#include "ir/stmt.hpp"

namespace pp::compiler {

// Replaces the requests that need no host, so that the loops around them can be compiled.
//
// A Copy or a Fill becomes a loop, which runs where the data is, and fuses and replays as any
// other. A Fail inside a loop sets a variable, and the host fails once the loop has ended.
void compile_requests(Block& body);

}  // namespace pp::compiler
