// Telling apart the two phases of a loop with a `scan` directive.
#pragma once

#include "analysis/reductions.hpp"

namespace pp::compiler {

inline bool is_scan_mark(const Stmt& stmt) {
  return stmt.kind == StmtKind::Assign && !stmt.text.empty();
}

struct Scanned {
  Variable variable;  // which only the input phase uses, and only to update it
  Variable prefix;    // what the scan phase reads in its place; nothing assigns it
  Reduction reduction;
  Position position;  // in the loop's clause
};

struct ScanPhases {
  Stmt loop;  // without the marks, or the clauses of its scanned variables
  std::vector<Scanned> scanned;
  bool is_inclusive = true;
  Position position;  // of the directive
};

// Refuses phases that use the variables in other ways.
ScanPhases separate_phases(Stmt loop, VariableSet live_after);

}  // namespace pp::compiler
