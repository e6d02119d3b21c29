// Computing a scan's terms ahead of the rest of its loop.
#pragma once

#include "analysis/scan_phases.hpp"

namespace pp::compiler {

struct ScanTerms {
  std::string obstacle;  // why they cannot be, if so

  // The part of the loop's body that the updates depend on. It stores only into its own arrays.
  Block body;

  // Host code for a loop with at least one trip. The condition then holds if `body` reads nothing
  // that the whole loop would have stored by then.
  Block tests;
  Expr is_safe;
};

// `count` is the loop's. Refuses terms that are sure to depend on the scan phase.
ScanTerms find_terms(const ScanPhases& phases, const Expr& count);

// What the index gains with each iteration, if it is a linear function of the loop's counter and of
// what the loop leaves alone; and otherwise null.
Expr find_stride(const Expr& index, const Stmt& loop);

}  // namespace pp::compiler
