#pragma once

#include "analysis/nest.hpp"

namespace pp::compiler {

// Under `omp simd`, gcc moves a row's loads up to the first and its stores down to the last, even
// past an access of the same iteration that may be to the same element. Takes the hint from loops
// where that could matter; gcc then tests for overlap itself.
void protect_order_from_simd(const Nest& nest, Block& block);

}  // namespace pp::compiler
