// Interval analysis with a call's actual scalars. An integer expression becomes a linear form over
// symbols (loop counters, and whatever is not linear), bounded under the conditions in force.
#pragma once

#include <vector>

#include "ir/evaluate.hpp"

namespace pp::compiler {

// Holds any 64-bit value times any coefficient that we keep.
__extension__ using Wide = __int128;

inline Wide magnitude(Wide value) {
  return value < 0 ? -value : value;
}

inline Wide floor_divide(Wide a, Wide b) {
  return a / b - (a % b != 0 && (a < 0) != (b < 0));
}

struct Interval {
  Wide low = 0;
  Wide high = -1;

  bool empty() const { return low > high; }
  Wide size() const { return empty() ? 0 : high - low + 1; }
  bool contains(const Interval& other) const { return low <= other.low && other.high <= high; }
  bool overlaps(const Interval& other) const { return low <= other.high && other.low <= high; }
};

Interval hull(const Interval& a, const Interval& b);
Interval scaled(const Interval& interval, Wide scale);
Interval range_of(Type type);

struct Linear {
  struct Term {
    int symbol;
    Wide coefficient;
  };
  Wide constant = 0;
  std::vector<Term> terms;
};

class Ranges {
 public:
  struct Symbol {
    Expr expr;
    Interval range;
  };

  explicit Ranges(const Values& inputs) : inputs_(&inputs) {}

  // Enters a loop, and gives the range of its count. `relate` ties the counter to the count itself.
  Interval add_counter(const Variable& counter, const Expr& count, bool relate);
  void assume(const Expr& condition, bool holds = true);
  bool is_reachable() const { return is_reachable_; }

  Linear linear(const Expr& expr);
  Interval bound(const Linear& form) const;
  Interval bound(const Expr& expr) { return bound(linear(expr)); }
  const Symbol& symbol(int number) const { return symbols_[number]; }

 private:
  Linear opaque(const Expr& expr, const Interval& range);
  Linear wrapped(const Expr& expr, Linear form);
  Linear product(const Expr& expr, const Linear& left, const Linear& right);
  Linear chosen(const Expr& expr);
  Interval nonlinear_range(const Expr& expr, const Interval& left, const Interval& right) const;
  void require_nonnegative(const Linear& form);
  Wide box_maximum(const Linear& form) const;
  Wide maximum(Linear form) const;

  const Values* inputs_;
  std::vector<Symbol> symbols_;
  std::vector<Linear> nonnegative_;
  bool is_reachable_ = true;
};

}  // namespace pp::compiler
