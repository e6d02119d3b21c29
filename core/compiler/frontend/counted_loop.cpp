#include "frontend/counted_loop.hpp"

#include <algorithm>

#include "frontend/jumps.hpp"
#include "ir/build.hpp"
#include "ir/primitives.hpp"
#include "ir/walk.hpp"

namespace pp::compiler::frontend {
namespace {

// No loop runs this long, and arithmetic on such a count cannot overflow.
constexpr int64_t kEndless = int64_t{1} << 62;

// With shorter steps, a loop over 2^63 values would never end.
constexpr int64_t kLongStep = int64_t{1} << 16;

struct Range {
  int64_t low = -kEndless;
  int64_t high = kEndless;
};

Range range_of(Type type) {
  if (size_of(type) == 8) {
    return {is_signed(type) ? -kEndless : 0, kEndless};
  }
  const int64_t size = int64_t{1} << (8 * size_of(type));
  return is_signed(type) ? Range{-size / 2, size / 2 - 1} : Range{0, size - 1};
}

Range range_of(const Expr& expr) {
  if (is_constant(expr)) {
    const bool is_huge = expr->type == Type::U64 && expr->value.i < 0;
    const int64_t value = is_huge ? kEndless : std::clamp(expr->value.i, -kEndless, kEndless);
    return {value, value};
  }
  const Range whole = range_of(expr->type);
  if (expr->op == Op::Cast && is_integer(expr->operands[0]->type)) {
    const Range inner = range_of(expr->operands[0]->type);
    return inner.low >= whole.low && inner.high <= whole.high ? inner : whole;
  }
  return whole;
}

bool is_modest(const Expr& value) {
  return range_of(value).low > -kEndless && range_of(value).high < kEndless;
}

Expr wide(const Expr& value) {
  return cast(Type::I64, value);
}

// Whether `expr` is the counter, perhaps converted to an integer type that is no narrower.
bool is_counter(const Expr& expr, const Variable& counter) {
  if (counter->is_pointer) {
    return expr->op == Op::Address && expr->variable == counter && expr->type == counter->type &&
           is_constant(expr->operands[0], 0);
  }
  return is_read_of(expr, counter) ||
         (expr->op == Op::Cast && is_integer(expr->type) &&
          size_of(expr->type) >= size_of(counter->type) && is_read_of(expr->operands[0], counter));
}

Op mirrored(Op op) {
  switch (op) {
  case Op::Less:
    return Op::Greater;
  case Op::LessEqual:
    return Op::GreaterEqual;
  case Op::Greater:
    return Op::Less;
  case Op::GreaterEqual:
    return Op::LessEqual;
  default:
    return op;
  }
}

// `i < a && i < b`, which ends a tile, as `i < min(a, b)`.
Expr with_one_bound(const Expr& test) {
  if (test->op != Op::And) {
    return test;
  }
  const Expr first = with_one_bound(test->operands[0]);
  const Expr& second = test->operands[1];
  const bool may_fail = any_node(second, [](const Expr& node) {
    return node->op == Op::Load || node->op == Op::Divide || node->op == Op::Remainder;
  });
  if (may_fail || first->op != second->op || first->op < Op::Less || first->op > Op::GreaterEqual ||
      !same(first->operands[0], second->operands[0]) || first->operands[0]->op == Op::Address ||
      !is_integer(first->operands[0]->type)) {
    return test;
  }
  const Op nearer = first->op == Op::Less || first->op == Op::LessEqual ? Op::Min : Op::Max;
  return binary(first->op, first->operands[0],
                binary(nearer, first->operands[1], second->operands[1]));
}

class LoopCounter {
 public:
  explicit LoopCounter(LoopParts& parts)
      : parts_(parts),
        is_trusted_(parts.marking == Marking::Parallel || parts.marking == Marking::Simd),
        may_exit_(may_exit(parts.body) || may_exit(parts.step)) {}

  CountedLoop run() {
    for (const auto check : {&LoopCounter::find_counter, &LoopCounter::find_step,
                             &LoopCounter::check_invariance, &LoopCounter::check_wrapping}) {
      if (std::string why_not = (this->*check)(); !why_not.empty()) {
        return {.why_not = std::move(why_not)};
      }
    }
    return build();
  }

 private:
  // Each of these four gives the reason why the loop is not counted, or nothing.
  std::string find_counter() {
    const Expr test = with_one_bound(parts_.test);
    if (!is_comparison(test->op) || test->op == Op::Equal || parts_.test_assigns) {
      return "its condition does not just compare a counter with a bound by <, <=, >, >= or !=";
    }
    if (test->operands[0]->op != Op::Address && is_float(test->operands[0]->type)) {
      return "its counter or its bound is not an integer";
    }
    for (const Stmt& stmt : parts_.step) {
      for (size_t side = 0; side < 2 && stmt.kind == StmtKind::Assign; side++) {
        if (is_counter(test->operands[side], stmt.variable)) {
          counter_ = stmt.variable;
          increment_ = &stmt;
          bound_ = test->operands[1 - side];
          relation_ = side == 0 ? test->op : mirrored(test->op);
          return {};
        }
      }
    }
    return std::ranges::any_of(parts_.step, writes_memory)
               ? "its counter is an element, a member, or a variable whose address is kept"
               : "it does not step a counter that its condition compares";
  }

  std::string find_step() {
    Expr sum = increment_->value;
    if (counter_->is_pointer) {
      step_ = sum->variable == counter_ && sum->type == counter_->type ? sum->operands[0] : nullptr;
    } else if (counter_->type != Type::Bool) {
      sum = sum->op == Op::Cast ? sum->operands[0] : sum;
      step_ = step_of(sum);
    }
    if (!step_ || mentions(step_, counter_) || is_constant(step_, 0)) {
      return cat("it does not add a fixed integer to '", counter_->name, "' or subtract one");
    }
    overflow_is_undefined_ =
        counter_->is_pointer || (sum->type == counter_->type && is_signed(sum->type));
    is_unit_ = is_constant(step_, 1) || is_constant(step_, -1);
    is_rising_ = relation_ == Op::NotEqual ? is_constant(step_, 1)
                                           : relation_ == Op::Less || relation_ == Op::LessEqual;
    if (relation_ == Op::NotEqual && (!is_unit_ || may_exit_)) {
      return "it compares with != but does not step by 1";
    }
    if (is_constant(step_) ? is_rising_ != (step_->value.i > 0) : may_exit_) {
      return "it steps away from its bound";
    }
    return {};
  }

  Expr step_of(const Expr& sum) const {
    if (!is_integer(sum->type) || (sum->op != Op::Add && sum->op != Op::Subtract)) {
      return nullptr;
    }
    const bool is_first = is_counter(sum->operands[0], counter_);
    if (!is_first && (sum->op != Op::Add || !is_counter(sum->operands[1], counter_))) {
      return nullptr;
    }
    // Adding a large unsigned number steps backwards.
    const Type with_sign = size_of(sum->type) == 4 ? Type::I32 : Type::I64;
    const Expr amount = wide(cast(with_sign, sum->operands[is_first ? 1 : 0]));
    return sum->op == Op::Add ? amount : unary(Op::Negate, amount);
  }

  std::string check_invariance() {
    VariableSet assigned = assigned_variables(parts_.body);
    for (const Stmt& stmt : parts_.step) {
      if (&stmt != increment_) {
        if (&stmt > increment_ && used_variables(stmt).contains(counter_)) {
          return cat("it uses '", counter_->name, "' after stepping it");
        }
        assigned.insert(assigned_variables(stmt));
      }
    }
    if (assigned.contains(counter_)) {
      return cat("its body assigns the counter '", counter_->name, '\'');
    }
    assigned.insert(counter_);
    // A Stmt, so that all that the header evaluates can be visited at once.
    Stmt header = for_range(nullptr, integer(0), bound_, step_, parts_.before_test);
    for (const Variable& variable : used_variables(header)) {
      if (assigned.contains(variable)) {
        return cat("its bound or step depends on '", variable->name,
                   "', which changes in the loop");
      }
    }
    if (any_stmt(header, writes_memory) || any_stmt(header, is_request)) {
      return "its condition has side effects";
    }
    assigned_ = std::move(assigned);
    return !is_trusted_ && may_store_what_it_loads(header) ? "it may store to its own bound" : "";
  }

  bool may_store_what_it_loads(const Stmt& header) const {
    bool found = false;
    for_each_node(header, [&](const Expr& node) {
      const auto visit = [&](const Stmt& stmt) {
        for (const Variable& pointer : pointers_written_by(stmt)) {
          found |=
              !parts_.are_apart(pointer, node->variable) &&
              (is_request(stmt) || parts_.may_pun || may_alias(accessed_type(stmt), node->type));
        }
      };
      if (node->op == Op::Load) {
        for_each_stmt(parts_.body, visit);
        for_each_stmt(parts_.step, visit);
      }
    });
    return found;
  }

  std::string check_wrapping() {
    if (counter_->is_pointer || (overflow_is_undefined_ && is_signed(bound_->type))) {
      return {};
    }
    std::string why_not = cat("its counter '", counter_->name, "' may wrap around");
    if (relation_ == Op::NotEqual) {
      const Expr start = initial_value();
      const bool is_like_less = is_rising_ && is_constant(start, 0);
      const bool is_like_greater = !is_rising_ && is_constant(bound_, 0);
      if (size_of(bound_->type) != size_of(counter_->type) ||
          !(is_like_less || is_like_greater || is_trusted_)) {
        return why_not;
      }
      is_modular_ = !is_like_less && !is_like_greater;
      return {};
    }
    // The counter must be able to hold the first value that fails the test.
    Range room = range_of(overflow_is_undefined_ ? bound_->type : counter_->type);
    room.low = is_signed(bound_->type) ? room.low : 0;
    if (is_constant(step_)) {
      const Range bound = range_of(bound_);
      const int64_t reach = std::abs(std::clamp(step_->value.i, -kEndless / 2, kEndless / 2)) -
                            (is_inclusive() ? 0 : 1);
      if (is_rising_ ? bound.high + reach <= room.high : bound.low - reach >= room.low) {
        return {};
      }
      if (is_constant(bound_) && (is_unit_ || is_constant(initial_value()))) {
        return is_unit_ || overshoots(room) ? why_not : "";
      }
    }
    // With a unit step and no other exit, a counter that wrapped would never stop.
    const bool is_safe = !may_exit_ && size_of(counter_->type) >= 4 &&
                         (is_unit_ || (is_rising_ && counter_->type == Type::U64));
    return is_safe || is_trusted_ ? "" : why_not;
  }

  // For a header that is all constants.
  bool overshoots(const Range& room) const {
    const Expr start = initial_value();
    const int64_t last = value_at(start, step_, trips_made(trip_count(start, step_)))->value.i;
    return last < room.low || last > room.high;
  }

  bool is_inclusive() const { return relation_ == Op::LessEqual || relation_ == Op::GreaterEqual; }

  bool init_ends_with_counter() const {
    return !parts_.init.empty() && parts_.init.back().kind == StmtKind::Assign &&
           parts_.init.back().variable == counter_;
  }

  // The counter's value after the initialisation, without its last statement if that sets it.
  Expr initial_value() const {
    if (init_ends_with_counter()) {
      return parts_.init.back().value;
    }
    for (auto stmt = parts_.init.rbegin(); stmt != parts_.init.rend(); ++stmt) {
      if (assigned_variables(*stmt).contains(counter_)) {
        if (stmt->kind == StmtKind::Assign && is_constant(stmt->value)) {
          return stmt->value;
        }
        break;
      }
    }
    return counter_->is_pointer ? address(counter_, integer(0)) : read(counter_);
  }

  // A value that the loop cannot change.
  Expr pinned(const Expr& value, std::string_view role, Block& before) const {
    if (is_constant(value)) {
      return value;
    }
    const bool is_address = value->op == Op::Address;
    if (is_address && value->variable && !assigned_.contains(value->variable)) {
      return with_operands(value, {pinned(value->operands[0], role, before)});
    }
    const Variable variable = (is_address ? make_pointer : make_variable)(
        cat(counter_->name, '_', role), value->type, parts_.position);
    before.push_back(assign(variable, value, parts_.position));
    return is_address ? address(variable, integer(0)) : read(variable);
  }

  // The start and the bound, the one that should be less first.
  std::pair<Expr, Expr> ends(const Expr& start) const {
    const Expr first = counter_->is_pointer ? start : cast(bound_->type, start);
    return is_rising_ ? std::pair(first, bound_) : std::pair(bound_, first);
  }

  // How many values lie from the start to the bound; not positive if there are none.
  Expr span(const Expr& start) const {
    const auto [low, high] = ends(start);
    const Expr extra = integer(is_inclusive() ? 1 : 0);
    if (counter_->is_pointer) {
      const bool has_one_base = low->variable == high->variable;
      return binary(Op::Add,
                    has_one_base ? binary(Op::Subtract, high->operands[0], low->operands[0])
                                 : binary(Op::Distance, high, low),
                    extra);
    }
    const Type type = bound_->type;
    if (is_modular_) {
      const Type bits = size_of(type) == 4 ? Type::U32 : Type::U64;
      return wide(binary(Op::Subtract, cast(bits, high), cast(bits, low)));
    }
    // A difference of 64-bit values that overflows belongs to a loop that only an exit can end,
    // or to one whose start is already past its bound, which trip_count tests if they are signed.
    const bool is_plain = (is_modest(low) && is_modest(high)) ||
                          (!may_exit_ && (is_signed(type) || is_modest(low))) ||
                          (is_signed(type) && is_constant(low, 0) && is_unit_ && !is_inclusive());
    if (is_plain && is_constant(low)) {
      return binary(Op::Subtract, wide(high), binary(Op::Subtract, wide(low), extra));
    }
    if (is_plain) {
      return binary(Op::Add, binary(Op::Subtract, wide(high), wide(low)), extra);
    }
    Expr distance = binary(Op::Subtract, cast(Type::U64, high), cast(Type::U64, low));
    distance = may_exit_ ? binary(Op::Min, distance, integer(kEndless, Type::U64)) : distance;
    return select(binary(Op::LessEqual, low, high), binary(Op::Add, wide(distance), extra),
                  integer(0));
  }

  Expr trip_count(const Expr& start, const Expr& step) const {
    // A loop that never starts may have any step.
    const Expr stride = binary(Op::Max, is_rising_ ? step : unary(Op::Negate, step), integer(1));
    const auto [low, high] = ends(start);
    const bool is_short = is_constant(stride) && stride->value.i < kLongStep;
    if (!counter_->is_pointer && !is_short && !may_exit_ && !(is_modest(low) && is_modest(high))) {
      const auto bits = [](const Expr& value) { return cast(Type::U64, value); };
      const Expr last = bits(high) - bits(low) - (is_inclusive() ? 0 : 1);
      const Expr trips = wide(binary(Op::Divide, last, bits(stride), parts_.position)) + 1;
      return select(is_inclusive() ? at_most(low, high) : less(low, high), trips, integer(0));
    }
    const Expr rounded = binary(Op::Add, span(start), binary(Op::Subtract, stride, integer(1)));
    const Expr count = binary(Op::Divide, rounded, stride, parts_.position);
    const bool may_overflow = !counter_->is_pointer && bound_->type == Type::I64 && !is_modular_ &&
                              !may_exit_ && !is_modest(low) && !is_modest(high);
    return may_overflow ? select(at_most(low, high), count, integer(0)) : count;
  }

  static Expr trips_made(const Expr& count) { return binary(Op::Max, count, integer(0)); }

  // As an I64, or an Address.
  Expr value_at(const Expr& start, const Expr& step, const Expr& trip) const {
    const Expr first = counter_->is_pointer ? start->operands[0] : wide(start);
    const Expr value = is_constant(step, -1)
                           ? binary(Op::Subtract, first, trip)
                           : binary(Op::Add, first, binary(Op::Multiply, trip, step));
    return counter_->is_pointer ? with_operands(start, {value}) : value;
  }

  Stmt set_counter(const Expr& value, bool is_exact) const {
    const auto convert = is_exact && !is_modular_ ? exact_cast : cast;
    return assign(counter_, counter_->is_pointer ? value : convert(counter_->type, value),
                  parts_.position);
  }

  CountedLoop build() {
    CountedLoop result{.counter = counter_};
    const Expr initial = initial_value();
    if (init_ends_with_counter()) {
      parts_.init.pop_back();
    }
    result.before = std::move(parts_.init);
    const Expr start = pinned(initial, "start", result.before);
    append(result.before, std::move(parts_.before_test));
    const Expr step = pinned(step_, "step", result.before);
    const Expr count = trip_count(start, step);
    const Variable trip = make_variable(counter_->name, Type::I64, counter_->position);

    const bool has_break = breaks_out(parts_.body);
    Block body = {set_counter(value_at(start, step, read(trip)), true)};
    append(body, std::move(parts_.body));
    for (Stmt& stmt : parts_.step) {
      if (&stmt != increment_) {
        body.push_back(std::move(stmt));
      }
    }
    if (has_break) {
      result.before.push_back(assign(counter_, start, parts_.position));
      const Expr next = binary(Op::Add, read(trip), integer(1));
      body.push_back(set_counter(value_at(start, step, next), false));
    } else {
      result.after.push_back(set_counter(value_at(start, step, trips_made(count)), false));
    }
    result.loop = for_count(trip, count, std::move(body), parts_.position);
    result.loop.marking = parts_.marking;
    return result;
  }

  LoopParts& parts_;
  bool is_trusted_;  // A directive promises that the count is known at the start.
  bool may_exit_;
  Variable counter_;
  const Stmt* increment_ = nullptr;
  Op relation_ = Op::Less;  // counter <relation> bound
  Expr bound_;              // in the type that they are compared in
  Expr step_;               // I64
  VariableSet assigned_;
  bool overflow_is_undefined_ = false;
  bool is_unit_ = false;
  bool is_rising_ = false;
  bool is_modular_ = false;  // An unsigned counter meets its bound by !=, perhaps past zero.
};

}  // namespace

bool may_alias(Type left, Type right) {
  return left == right || size_of(left) == 1 || size_of(right) == 1 ||
         (is_integer(left) && is_integer(right) && size_of(left) == size_of(right));
}

CountedLoop count_loop(LoopParts& parts) {
  return LoopCounter(parts).run();
}

}  // namespace pp::compiler::frontend
