// WGSL has no 64-bit integers, and the IR indexes with them. This finds those that need only 32.
#pragma once

#include "analysis/ranges.hpp"
#include "schedule/schedule.hpp"

namespace pp::compiler::wgsl {

class Widths {
 public:
  Widths(const Schedule& schedule, const Block& body, int group_size);

  // Of an integer, wherever it stands in the body.
  Interval range(const Expr& expr) const;
  bool is_natural(const Expr& expr) const { return range(expr).low >= 0; }
  bool fits_i32(const Expr& expr) const { return range_of(Type::I32).contains(range(expr)); }

 private:
  void learn(const Block& block);
  void learn_from_compound(const Stmt& stmt);
  void note(const Variable& variable, const Interval& values);
  Interval unwrapped_range(const ExprNode& node) const;

  int group_size_;
  // While learning, at the statement in hand; afterwards, anywhere.
  std::unordered_map<Variable, Interval> known_;
  std::unordered_map<Variable, Interval> ever_;
};

}  // namespace pp::compiler::wgsl
