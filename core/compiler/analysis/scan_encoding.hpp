#pragma once

#include <perfport/algorithms.h>

#include "analysis/reductions.hpp"
#include "ir/build.hpp"

namespace pp::compiler {

// How the library scans one variable's terms. It has no small types. And `&&` and `||` make a
// number 0 or 1 only once they are applied, so their terms are ranks, of which the greatest counts:
// no update, a neutral one, and a decisive one.
class ScanEncoding {
 public:
  explicit ScanEncoding(const Reduction& reduction)
      : combine_(reduction.accumulator.combine),
        own_(reduction.accumulator.variable->type),
        is_ranked_(reduction.normalises()) {}

  bool is_ranked() const { return is_ranked_; }
  Type type() const { return is_ranked_ || size_of(own_) < 4 ? Type::I32 : own_; }

  // No term is a NaN, which would win in the library, if an iteration's updates start from this.
  Expr start() const {
    return identity(combine_ == Combine::LibraryMin   ? Combine::Min
                    : combine_ == Combine::LibraryMax ? Combine::Max
                                                      : combine_,
                    own_);
  }
  Expr neutral() const { return is_ranked_ ? integer(0, type()) : cast(type(), start()); }

  Expr op() const {
    // In the order of Combine.
    constexpr pp_operator_kind kKinds[] = {
        PP_OPERATOR_SUM,     PP_OPERATOR_PRODUCT, PP_OPERATOR_MIN,     PP_OPERATOR_MAX,
        PP_OPERATOR_MIN,     PP_OPERATOR_MAX,     PP_OPERATOR_BIT_AND, PP_OPERATOR_BIT_OR,
        PP_OPERATOR_BIT_XOR, PP_OPERATOR_BIT_AND, PP_OPERATOR_BIT_OR};
    return integer(is_ranked_ ? PP_OPERATOR_MAX : kKinds[static_cast<int>(combine_)], Type::I32);
  }

  // Of a variable that has been updated.
  Expr encode(const Expr& value) const {
    return is_ranked_ ? cast(type(), decides(cast(Type::Bool, value))) + 1 : cast(type(), value);
  }

  // What terms with this total make of `before`.
  Expr apply(const Expr& before, const Expr& total) const {
    if (!is_ranked_) {
      return combined(combine_, before, cast(own_, total));
    }
    const Expr term = cast(own_, decides(equal(total, integer(2, type()))));
    return select(equal(total, neutral()), before, combined(combine_, before, term));
  }

 private:
  Expr decides(const Expr& truth) const {
    return combine_ == Combine::And ? negation(truth) : truth;
  }

  Combine combine_;
  Type own_;
  bool is_ranked_;
};

}  // namespace pp::compiler
