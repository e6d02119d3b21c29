#pragma once

#include "schedule/builder.hpp"

namespace pp::compiler {

// A loop of independent iterations as SIMD loops over short strips. Each position in a strip has
// its own copy of the accumulators, so the order of a sum is ours, not the C compiler's. Inner
// loops that run in lockstep move outside the SIMD loops. The stores at `streams` bypass the
// caches. If the loop must keep the order of its sums, only their terms are computed by SIMD.
Block make_strips(Builder& builder, const Stmt& loop, const std::vector<Accumulator>& accumulators,
                  const std::vector<int>& streams = {});

}  // namespace pp::compiler
