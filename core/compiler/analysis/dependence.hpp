#pragma once

#include "analysis/facts.hpp"

namespace pp::compiler {

// Decides whether two iterations of `loop`, within one iteration of the loops around it, use an
// element that one of them stores, and records the answer in `verdict`. Between arguments that
// overlap, whatever cannot be ruled out counts as found.
void test_dependence(const Nest& nest, const Arguments& arguments, const Facts& facts, int loop,
                     LoopFacts& verdict);

}  // namespace pp::compiler
