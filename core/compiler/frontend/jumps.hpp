// The IR has no `continue`, no `return` and no `break` out of a switch. Each is first lowered to a
// jump to the end of some block, and then rewritten away when that block is complete.
#pragma once

#include "ir/stmt.hpp"

namespace pp::compiler::frontend {

// A Break whose `site` holds the label. None remains in finished IR.
Stmt jump_to(int label, const Position& position);

// Whether control never reaches the end of the block.
bool always_leaves(const Block& block);

// Whether a Break or a jump may end the loop whose body this is.
bool may_exit(const Block& body);

// Removes the jumps to `label`, which stands at the end of `block`. What a jump would skip moves
// into the other branch of its If where it can, and else runs under a flag.
void resolve_jumps(Block& block, int label);

}  // namespace pp::compiler::frontend
