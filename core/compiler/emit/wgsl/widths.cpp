#include "emit/wgsl/widths.hpp"

#include <algorithm>

#include "ir/walk.hpp"

namespace pp::compiler::wgsl {
namespace {

constexpr Interval kCounts = {0, INT32_MAX};
constexpr Interval kUnknown = {-(Wide{1} << 65), Wide{1} << 65};

Wide largest(const Interval& interval) {
  return std::max(magnitude(interval.low), magnitude(interval.high));
}

Interval product(const Interval& a, const Interval& b) {
  if (largest(a) > INT64_MAX && largest(b) > INT64_MAX) {
    return kUnknown;
  }
  const auto [low, high] =
      std::minmax({a.low * b.low, a.low * b.high, a.high * b.low, a.high * b.high});
  return {low, high};
}

// What WGSL gives for a divisor of 0, the dividend or 0, lies in these too.
Interval quotient(const Interval& a, const Interval& b) {
  if (b.low > 0) {
    return {std::min(a.low / b.low, a.low / b.high), std::max(a.high / b.low, a.high / b.high)};
  }
  return b.low == 0 ? hull(a, {0, 0}) : Interval{-largest(a), largest(a)};
}

Interval remainder(const Interval& a, const Interval& b) {
  const Wide most = std::max<Wide>(largest(b) - 1, 0);
  return {std::clamp<Wide>(a.low, -most, 0), std::clamp<Wide>(a.high, 0, most)};
}

Interval combine(Op op, const Interval& a, const Interval& b) {
  const bool is_fixed_shift = b.low == b.high && b.low >= 0 && b.low < 32;
  switch (op) {
  case Op::Add:
    return {a.low + b.low, a.high + b.high};
  case Op::Subtract:
    return {a.low - b.high, a.high - b.low};
  case Op::Multiply:
    return product(a, b);
  case Op::Divide:
    return quotient(a, b);
  case Op::Remainder:
    return remainder(a, b);
  case Op::Min:
    return {std::min(a.low, b.low), std::min(a.high, b.high)};
  case Op::Max:
    return {std::max(a.low, b.low), std::max(a.high, b.high)};
  case Op::BitAnd:
    return b.low >= 0 ? Interval{0, b.high} : a.low >= 0 ? Interval{0, a.high} : kUnknown;
  case Op::ShiftLeft:
    return is_fixed_shift ? scaled(a, Wide{1} << b.low) : kUnknown;
  case Op::ShiftRight:
    return is_fixed_shift ? Interval{a.low >> b.low, a.high >> b.low} : hull(a, {0, 0});
  default:
    return kUnknown;
  }
}

}  // namespace

Widths::Widths(const Schedule& schedule, const Block& body, int group_size)
    : group_size_(group_size), known_{{schedule.workers, kCounts}, {schedule.splits, kCounts}} {
  ever_ = known_;
  learn(schedule.setup);
  learn(body);
  known_ = std::move(ever_);
}

void Widths::note(const Variable& variable, const Interval& values) {
  known_[variable] = values;
  Interval& all = ever_.try_emplace(variable, values).first->second;
  all = hull(all, values);
}

void Widths::learn(const Block& block) {
  for (const Stmt& stmt : block) {
    if (stmt.kind == StmtKind::Assign && is_integer(stmt.variable->type)) {
      note(stmt.variable, range(stmt.value));
    } else if (stmt.kind != StmtKind::Assign) {
      learn_from_compound(stmt);
    }
  }
}

// What a statement assigns on only some paths, or carries from trip to trip, may hold anything.
void Widths::learn_from_compound(const Stmt& stmt) {
  const VariableSet assigned = assigned_variables(stmt);
  const auto forget = [&] {
    std::ranges::for_each(assigned, [&](const Variable& variable) { known_.erase(variable); });
  };
  Interval counted;
  if (stmt.kind == StmtKind::For) {
    const Interval first = range(stmt.begin);
    const Wide past = range(stmt.end).high - 1 + range(stmt.step).high;
    counted = {first.low, std::clamp<Wide>(past, first.high, INT64_MAX)};
  }
  forget();
  if (stmt.kind == StmtKind::For) {
    note(stmt.variable, counted);
  }
  for (const Variable& result : stmt.old ? std::vector{stmt.old} : stmt.results) {
    ever_[result] = kUnknown;
  }
  for (const Block* block : {&stmt.body, &stmt.otherwise}) {
    learn(*block);
    forget();
  }
}

Interval Widths::range(const Expr& expr) const {
  const Interval of_type = range_of(expr->type);
  const Interval found = unwrapped_range(*expr);
  if (expr->op == Op::ExactCast && of_type.overlaps(found)) {
    return {std::max(found.low, of_type.low), std::min(found.high, of_type.high)};
  }
  return of_type.contains(found) ? found : of_type;
}

Interval Widths::unwrapped_range(const ExprNode& node) const {
  const std::vector<Expr>& operands = node.operands;
  switch (node.op) {
  case Op::Constant: {
    const Wide value = node.type == Type::U64 ? Wide{node.value.u} : Wide{node.value.i};
    return {value, value};
  }
  case Op::Read: {
    const auto found = known_.find(node.variable);
    return found != known_.end() ? found->second : kUnknown;
  }
  case Op::Group:
    return kCounts;
  case Op::Lane:
    return {0, group_size_ - 1};
  case Op::Cast:
  case Op::ExactCast:
  case Op::Neighbour:
    return is_integer(operands[0]->type) ? range(operands[0]) : kUnknown;
  case Op::Negate:
    return scaled(range(operands[0]), -1);
  case Op::Select:
    return hull(range(operands[1]), range(operands[2]));
  default:
    return operands.size() == 2 && node.type != Type::Bool
               ? combine(node.op, range(operands[0]), range(operands[1]))
               : kUnknown;
  }
}

}  // namespace pp::compiler::wgsl
