// A fork is a test that decides which barrier comes next, such as whether a loop that holds one has
// any trips. PoCL copies the code after a fork for each way to reach it, and where a copy holds a
// test on which lanes differ, may send them all the way of the first.
#pragma once

#include "ir/stmt.hpp"

namespace pp::compiler {

// Puts each fork alone between barriers. The `text` of those that it adds is the macro under which
// to compile them, since other drivers would pay for nothing.
Block isolate_forks(Block block);

}  // namespace pp::compiler
