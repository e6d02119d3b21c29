// Recognises the `for` loops whose trip count is known when they start.
#pragma once

#include "ir/stmt.hpp"

namespace pp::compiler::frontend {

// A loop's parts, each lowered on its own.
struct LoopParts {
  Position position;
  Marking marking = Marking::None;
  Block init;
  Block before_test;  // what evaluating the condition takes
  bool test_assigns = false;
  Expr test;
  Block body;
  Block step;
};

struct CountedLoop {
  Variable counter;     // the user's; null if the loop is not counted
  std::string why_not;  // then, a phrase such as "its body assigns 'i'"
  Block before;
  Stmt loop;
  Block after;
};

// Consumes the parts if the loop is counted, and else leaves them as they were.
CountedLoop count_loop(LoopParts& parts);

}  // namespace pp::compiler::frontend
