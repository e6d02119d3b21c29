// Recognises the `for` loops whose trip count is known when they start.
#pragma once

#include <functional>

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
  bool may_pun = false;  // through a union, so that types say nothing about overlap
  std::function<bool(const Variable&, const Variable&)> are_apart;  // two pointers, for certain
};

struct CountedLoop {
  Variable counter;     // the user's; null if the loop is not counted
  std::string why_not;  // then, a phrase such as "its body assigns 'i'"
  Block before;
  Stmt loop;
  Block after;
};

// Whether C lets a store of one type change a value of the other.
bool may_alias(Type left, Type right);

// Consumes the parts if the loop is counted, and else leaves them as they were.
CountedLoop count_loop(LoopParts& parts);

}  // namespace pp::compiler::frontend
