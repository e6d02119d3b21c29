// Which variables hold a value that may still be read.
#pragma once

#include "ir/walk.hpp"

namespace pp::compiler {

// The variables that the block may read before it assigns them.
VariableSet exposed_variables(const Block& block);

// What is live on entry to the block. A Break out of it is taken to go where its end does.
VariableSet live_before(const Block& block, const VariableSet& live_after);

// Calls `visit` for every statement, with the variables live after it.
using LiveVisitor = std::function<void(const Stmt&, const VariableSet&)>;
void for_each_live_after(const Block& block, const VariableSet& live_after,
                         const LiveVisitor& visit);

// Removes assignments that nothing reads, and the statements that this leaves empty.
void remove_dead_code(Block& block, const VariableSet& live_after);

}  // namespace pp::compiler
