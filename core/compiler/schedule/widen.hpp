#pragma once

#include "schedule/builder.hpp"

namespace pp::compiler {

// The body for `width` adjacent values of `counter` from each of `firsts`, as copies in lockstep.
// Accesses that the choice's layouts show to be aligned become vector accesses, and loads from
// constant arrays come first, so that they are in flight together. The copies share `accumulators`.
Block widen(const Builder& builder, const Block& body, const Variable& counter,
            const std::vector<Expr>& firsts, int width,
            const std::vector<Accumulator>& accumulators);

// The body with variables of its own, so that it can stand beside another copy.
Block fresh_copy(const Block& body, const std::vector<Accumulator>& accumulators);

}  // namespace pp::compiler
