// Clamped, wrapped and guarded indices keep a loop from plain SIMD, but matter only near its ends.
#pragma once

#include <optional>

#include "analysis/nest.hpp"

namespace pp::compiler {

// For counters in [low, high), which may be empty or reach outside the loop, `body` does what the
// loop's does, without those tests.
struct Interior {
  Expr low;
  Expr high;
  Block body;
};

std::optional<Interior> find_interior(const Nest& nest, const Stmt& loop);

}  // namespace pp::compiler
