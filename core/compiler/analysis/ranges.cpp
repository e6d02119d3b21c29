#include "analysis/ranges.hpp"

#include <algorithm>

#include "ir/build.hpp"

namespace pp::compiler {
namespace {

// With these, no sum of products can overflow a Wide.
constexpr Wide kMaxCoefficient = Wide{1} << 48;
constexpr Wide kMaxConstant = Wide{1} << 72;

Wide widened(Scalar value, Type type) {
  return is_signed(type) ? Wide{value.i} : Wide{value.u};
}

Linear add_scaled(Linear left, const Linear& right, Wide scale) {
  left.constant += right.constant * scale;
  for (const auto& [symbol, coefficient] : right.terms) {
    const auto found = std::ranges::find(left.terms, symbol, &Linear::Term::symbol);
    if (found == left.terms.end()) {
      left.terms.push_back({symbol, coefficient * scale});
    } else {
      found->coefficient += coefficient * scale;
    }
  }
  std::erase_if(left.terms, [](const Linear::Term& term) { return term.coefficient == 0; });
  return left;
}

Linear shifted(Linear form, Wide offset) {
  form.constant += offset;
  return form;
}

std::optional<Linear> exact_quotient(Linear form, Wide divisor) {
  bool is_exact = form.constant % divisor == 0;
  form.constant /= divisor;
  for (Linear::Term& term : form.terms) {
    is_exact = is_exact && term.coefficient % divisor == 0;
    term.coefficient /= divisor;
  }
  return is_exact ? std::optional(std::move(form)) : std::nullopt;
}

bool is_moderate(const Linear& form) {
  return magnitude(form.constant) <= kMaxConstant &&
         std::ranges::all_of(form.terms, [](const Linear::Term& term) {
           return magnitude(term.coefficient) <= kMaxCoefficient;
         });
}

Interval corners(const Interval& a, const Interval& b, Wide (*apply)(Wide, Wide)) {
  const auto [low, high] = std::minmax(
      {apply(a.low, b.low), apply(a.low, b.high), apply(a.high, b.low), apply(a.high, b.high)});
  return {low, high};
}

Op opposite(Op op) {
  constexpr Op kOpposites[] = {Op::NotEqual, Op::Equal,     Op::GreaterEqual,
                               Op::Greater,  Op::LessEqual, Op::Less};
  return kOpposites[static_cast<int>(op) - static_cast<int>(Op::Equal)];
}

}  // namespace

Interval hull(const Interval& a, const Interval& b) {
  if (a.empty() || b.empty()) {
    return a.empty() ? b : a;
  }
  return {std::min(a.low, b.low), std::max(a.high, b.high)};
}

Interval scaled(const Interval& interval, Wide scale) {
  return scale < 0 ? Interval{interval.high * scale, interval.low * scale}
                   : Interval{interval.low * scale, interval.high * scale};
}

Interval range_of(Type type) {
  const Wide values = type == Type::Bool ? 2 : Wide{1} << (8 * size_of(type));
  return is_signed(type) ? Interval{-values / 2, values / 2 - 1} : Interval{0, values - 1};
}

Interval Ranges::add_counter(const Variable& counter, const Expr& count, bool relate) {
  const Linear trips = linear(count);
  const Interval range = bound(trips);
  is_reachable_ = is_reachable_ && range.high > 0;
  symbols_.push_back({read(counter), {0, std::clamp<Wide>(range.high - 1, 0, INT64_MAX)}});
  const Linear self{0, {{static_cast<int>(symbols_.size()) - 1, 1}}};
  if (relate && !trips.terms.empty()) {
    require_nonnegative(shifted(trips, -1));
    require_nonnegative(shifted(add_scaled(trips, self, -1), -1));
  }
  return range;
}

void Ranges::assume(const Expr& condition, bool holds) {
  const std::vector<Expr>& operands = condition->operands;
  if (condition->op == Op::Not) {
    return assume(operands[0], !holds);
  }
  if (condition->op == (holds ? Op::And : Op::Or)) {
    assume(operands[0], holds);
    return assume(operands[1], holds);
  }
  const bool compares_integers = is_comparison(condition->op) && is_integer(operands[0]->type);
  const bool tests_integer = condition->op == Op::Cast && is_integer(operands[0]->type);
  Linear gap = linear(compares_integers || tests_integer ? operands[0] : condition);
  if (compares_integers) {
    gap = add_scaled(gap, linear(operands[1]), -1);
  }
  const Linear reversed = add_scaled({}, gap, -1);
  const Op stated = compares_integers ? condition->op : Op::NotEqual;
  const Op op = holds ? stated : opposite(stated);
  if (op == Op::NotEqual) {
    const Interval range = bound(gap);
    if (range.low == 0 || range.high == 0) {
      require_nonnegative(shifted(range.low == 0 ? gap : reversed, -1));
    }
    return;
  }
  if (op == Op::Equal || op == Op::Greater || op == Op::GreaterEqual) {
    require_nonnegative(shifted(gap, op == Op::Greater ? -1 : 0));
  }
  if (op == Op::Equal || op == Op::Less || op == Op::LessEqual) {
    require_nonnegative(shifted(reversed, op == Op::Less ? -1 : 0));
  }
}

void Ranges::require_nonnegative(const Linear& form) {
  if (maximum(form) < 0) {
    is_reachable_ = false;
  } else if (form.terms.size() == 1) {
    const auto [number, coefficient] = form.terms[0];
    Interval& range = symbols_[number].range;
    if (coefficient > 0) {
      range.low = std::max(range.low, -floor_divide(form.constant, coefficient));
    } else {
      range.high = std::min(range.high, floor_divide(form.constant, -coefficient));
    }
  } else if (!form.terms.empty()) {
    nonnegative_.push_back(form);
  }
}

Wide Ranges::box_maximum(const Linear& form) const {
  Wide sum = form.constant;
  for (const auto& [number, coefficient] : form.terms) {
    sum += scaled(symbols_[number].range, coefficient).high;
  }
  return sum;
}

// Adding a multiple of something non-negative gives an upper bound too, and often a better one when
// it cancels a symbol. That covers triangular loops and guards on sums.
Wide Ranges::maximum(Linear form) const {
  Wide best = box_maximum(form);
  for (size_t round = 0; round < 2 * nonnegative_.size(); round++) {
    std::optional<Linear> improved;
    for (const Linear& known : nonnegative_) {
      for (const auto& [number, coefficient] : known.terms) {
        const auto term = std::ranges::find(form.terms, number, &Linear::Term::symbol);
        if (term == form.terms.end() || (term->coefficient > 0) == (coefficient > 0) ||
            term->coefficient % coefficient != 0) {
          continue;
        }
        Linear candidate = add_scaled(form, known, -term->coefficient / coefficient);
        if (is_moderate(candidate) && box_maximum(candidate) < best) {
          best = box_maximum(candidate);
          improved = std::move(candidate);
        }
      }
    }
    if (!improved) {
      break;
    }
    form = std::move(*improved);
  }
  return best;
}

Interval Ranges::bound(const Linear& form) const {
  return {-maximum(add_scaled({}, form, -1)), maximum(form)};
}

Linear Ranges::opaque(const Expr& expr, const Interval& range) {
  const Interval whole = range_of(expr->type);
  symbols_.push_back({expr, !range.empty() && whole.contains(range) ? range : whole});
  return {0, {{static_cast<int>(symbols_.size()) - 1, 1}}};
}

// The form of a value that wraps to its type: still linear if it wraps the same way throughout.
Linear Ranges::wrapped(const Expr& expr, Linear form) {
  const Interval whole = range_of(expr->type);
  if (!is_moderate(form)) {
    return opaque(expr, whole);
  }
  // gcc defines signed conversions and shifts to wrap.
  const bool may_wrap = !is_signed(expr->type) || expr->op == Op::Cast || expr->op == Op::ShiftLeft;
  if (!may_wrap && !form.terms.empty()) {
    return form;
  }
  const Interval range = bound(form);
  const Wide offset = floor_divide(range.low - whole.low, whole.size()) * whole.size();
  return range.high - offset <= whole.high ? shifted(std::move(form), -offset)
                                           : opaque(expr, whole);
}

Linear Ranges::product(const Expr& expr, const Linear& left, const Linear& right) {
  const Linear& factor = left.terms.empty() ? left : right;
  if (factor.terms.empty() && magnitude(factor.constant) <= kMaxCoefficient) {
    return wrapped(expr, add_scaled({}, left.terms.empty() ? right : left, factor.constant));
  }
  const Interval a = bound(left);
  const Interval b = bound(right);
  const Interval safe = range_of(Type::I64);
  return opaque(expr, safe.contains(a) && safe.contains(b)
                          ? corners(a, b, [](Wide x, Wide y) { return x * y; })
                          : Interval());
}

Linear Ranges::chosen(const Expr& expr) {
  const Expr& test = expr->operands[0];
  // Both branches share the test's symbols, or nested choices would take exponential time.
  if (is_comparison(test->op) && is_integer(test->operands[0]->type)) {
    linear(test->operands[0]);
    linear(test->operands[1]);
  }
  Ranges if_true = *this;
  Ranges if_false = *this;
  if_true.assume(test, true);
  if_false.assume(test, false);
  if (!if_true.is_reachable_ || !if_false.is_reachable_) {
    return linear(expr->operands[if_true.is_reachable_ ? 1 : 2]);
  }
  const Interval either = hull(if_true.bound(expr->operands[1]), if_false.bound(expr->operands[2]));
  const Interval whole = range_of(expr->type);
  return opaque(expr, {std::max(either.low, whole.low), std::min(either.high, whole.high)});
}

// Empty if nothing is known.
Interval Ranges::nonlinear_range(const Expr& expr, const Interval& left,
                                 const Interval& right) const {
  switch (expr->op) {
  case Op::Min:
    return {std::min(left.low, right.low), std::min(left.high, right.high)};
  case Op::Max:
    return {std::max(left.low, right.low), std::max(left.high, right.high)};
  case Op::Divide:
    return right.low > 0 ? corners(left, right, [](Wide a, Wide b) { return a / b; }) : Interval();
  case Op::Remainder: {
    if (right.size() == 1 && right.low > 0 && left.low >= 0 &&
        left.low / right.low == left.high / right.low) {
      return {left.low % right.low, left.high % right.low};
    }
    const Wide most = std::max(magnitude(right.low), magnitude(right.high)) - 1;
    return {std::clamp<Wide>(-most, std::min<Wide>(left.low, 0), 0),
            std::clamp<Wide>(most, 0, std::max<Wide>(left.high, 0))};
  }
  case Op::ShiftRight:
    return Interval{0, 63}.contains(right)
               ? corners(left, right, [](Wide a, Wide b) { return a >> b; })
               : Interval();
  case Op::BitAnd:
    if (left.low >= 0 && right.low >= 0) {
      return {0, std::min(left.high, right.high)};
    }
    return left.low >= 0 || right.low >= 0 ? Interval{0, left.low >= 0 ? left.high : right.high}
                                           : Interval();
  case Op::BitOr:
  case Op::BitXor: {
    // Only the bits that the lesser operand has can change.
    Wide ones = 0;
    while (ones < std::min(left.high, right.high)) {
      ones = ones * 2 + 1;
    }
    return left.low >= 0 && right.low >= 0 ? Interval{std::max(left.low, right.low) & ~ones,
                                                      std::max(left.high, right.high) | ones}
                                           : Interval();
  }
  default:
    return {};
  }
}

Linear Ranges::linear(const Expr& expr) {
  for (size_t i = 0; i < symbols_.size(); i++) {
    if (same(symbols_[i].expr, expr)) {
      return {0, {{static_cast<int>(i), 1}}};
    }
  }
  const std::vector<Expr>& operands = expr->operands;
  const bool is_sum = expr->op == Op::Add || expr->op == Op::Subtract || expr->op == Op::Multiply;
  if (const std::optional<Scalar> value = is_sum ? std::nullopt : try_evaluate(expr, *inputs_)) {
    return {widened(*value, expr->type)};
  }
  switch (expr->op) {
  case Op::ExactCast:
    return linear(operands[0]);
  case Op::Cast:
    return is_integer(operands[0]->type) && expr->type != Type::Bool
               ? wrapped(expr, linear(operands[0]))
               : opaque(expr, {});
  case Op::Negate:
    return wrapped(expr, add_scaled({}, linear(operands[0]), -1));
  case Op::Select:
    return chosen(expr);
  default:
    break;
  }
  if (operands.size() != 2 || expr->type == Type::Bool) {
    return opaque(expr, {});
  }
  const Linear left = linear(operands[0]);
  const Linear right = linear(operands[1]);
  if (expr->op == Op::Add || expr->op == Op::Subtract) {
    return wrapped(expr, add_scaled(left, right, expr->op == Op::Add ? 1 : -1));
  }
  if (expr->op == Op::Multiply) {
    return product(expr, left, right);
  }
  if (expr->op == Op::ShiftLeft && right.terms.empty() && right.constant >= 0 &&
      right.constant < 31) {
    return wrapped(expr, add_scaled({}, left, Wide{1} << right.constant));
  }
  // An offset in bytes is mostly a whole number of elements.
  if ((expr->op == Op::Divide || expr->op == Op::Remainder) && right.terms.empty() &&
      right.constant > 0) {
    if (const std::optional<Linear> quotient = exact_quotient(left, right.constant)) {
      return expr->op == Op::Divide ? *quotient : Linear();
    }
  }
  return opaque(expr, nonlinear_range(expr, bound(left), bound(right)));
}

}  // namespace pp::compiler
