// A user's function inside a portable kernel.
#pragma once

#include "task.hpp"

namespace pp::algorithms {

// Throws unless a lane can run it on its own variables alone.
Inlinable make_inlinable(Function function, pp_fp_mode fp);

// The body with variables of its own, which sets `result`: to 0 or 1, if `is_truth`.
Block inline_call(const Inlinable& callee, const std::vector<Expr>& arguments,
                  const Variable& result, bool is_truth);

}  // namespace pp::algorithms
