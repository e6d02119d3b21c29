// A cautious nest reads from memory some integers that the exact one has as inputs, and so would
// trust indices and directives that the exact one can see through. Its facts inherit those doubts.
#pragma once

#include "analysis/facts.hpp"

namespace pp::compiler {

struct Doubts {
  bool about_indices = false;
  std::vector<int> serial_loops;  // of the cautious nest

  bool operator==(const Doubts&) const = default;
};

Doubts find_doubts(const Nest& exact, const Facts& facts, const Nest& cautious);

void apply_doubts(const Doubts& doubts, Facts& facts);

}  // namespace pp::compiler
