// The stencils that a function would have on large, aligned, separate arrays.
#pragma once

#include <deque>

#include "stencil/time_loop.hpp"

namespace pp::compiler::stencil {

constexpr int64_t kTypicalSteps = 96;

// Of the host's loops that only launch, move pointers and compute scalars.
std::deque<TimeLoop> foresee_time_loops(const Program& program);

}  // namespace pp::compiler::stencil
