#include "analysis/residues.hpp"

#include <algorithm>
#include <numeric>

#include "analysis/liveness.hpp"

namespace pp::compiler {
namespace {

// With these, nothing overflows.
constexpr int64_t kLargest = int64_t{1} << 30;

constexpr int64_t kShortLoop = 1024;
constexpr int kMaxRounds = 8;

Residue checked(const Residue& residue) {
  const bool is_moderate = residue.period <= kLargest && residue.low >= -kLargest &&
                           residue.high <= kLargest &&
                           (residue.period == 0 || residue.high - residue.low < residue.period);
  return is_moderate ? residue : Residue();
}

Residue sum(const Residue& a, const Residue& b) {
  return checked({std::gcd(a.period, b.period), a.low + b.low, a.high + b.high});
}

Residue either(const Residue& a, const Residue& b) {
  return checked({std::gcd(std::gcd(a.period, b.period), a.low - b.low), a.low,
                  a.low + std::max(a.high - a.low, b.high - b.low)});
}

bool is_one_value(const Residue& residue) {
  return residue.period == 0 && residue.low == residue.high;
}

}  // namespace

Residue scaled(const Residue& residue, int64_t factor) {
  const auto [low, high] = std::minmax({residue.low * factor, residue.high * factor});
  return checked({residue.period * std::abs(factor), low, high});
}

bool may_meet(const Residue& a, const Residue& b) {
  const int64_t period = std::gcd(a.period, b.period);
  const int64_t low = a.low - b.high;
  const int64_t high = a.high - b.low;
  return period == 0 ? low <= 0 && high >= 0 : high - (high % period + period) % period >= low;
}

Residues::Residues(const Block& block, bool bounds_counters) {
  std::vector<const Stmt*> assignments;
  for (const Variable& variable : exposed_variables(block)) {
    known_[variable] = {};
  }
  for_each_stmt(block, [&](const Stmt& stmt) {
    if (stmt.kind == StmtKind::Assign && stmt.value->type == Type::I64 &&
        !stmt.variable->is_pointer) {
      assignments.push_back(&stmt);
    } else if (stmt.kind == StmtKind::For && bounds_counters && &stmt != &block.back() &&
               is_constant(stmt.end) && stmt.end->value.i > 0 && stmt.end->value.i <= kShortLoop) {
      known_[stmt.variable] = {0, 0, stmt.end->value.i - 1};
    } else if (stmt.kind == StmtKind::Atomic) {
      known_[stmt.variable] = known_[stmt.old] = {};
    }
  });
  for (int round = 0; round < kMaxRounds; round++) {
    bool changed = false;
    for (const Stmt* stmt : assignments) {
      const Residue value = of(stmt->value);
      const auto [known, is_new] = known_.emplace(stmt->variable, value);
      const Residue both = either(known->second, value);
      changed = changed || is_new || both != known->second;
      known->second = both;
    }
    if (!changed) {
      return;
    }
  }
  known_.clear();
}

Residue Residues::of(const Expr& expr) const {
  const std::vector<Expr>& operands = expr->operands;
  if (!is_signed(expr->type)) {
    return {};
  }
  switch (expr->op) {
  case Op::Constant:
    return checked({0, expr->value.i, expr->value.i});
  case Op::Read: {
    const auto found = known_.find(expr->variable);
    return found == known_.end() ? Residue() : found->second;
  }
  case Op::Cast:
  case Op::ExactCast:
    return expr->op == Op::ExactCast || holds_all(expr->type, operands[0]->type) ? of(operands[0])
                                                                                 : Residue();
  case Op::Negate:
    return scaled(of(operands[0]), -1);
  case Op::Add:
  case Op::Subtract:
    return sum(of(operands[0]), scaled(of(operands[1]), expr->op == Op::Add ? 1 : -1));
  case Op::Multiply: {
    const Residue left = of(operands[0]);
    const Residue right = of(operands[1]);
    return is_one_value(right)  ? scaled(left, right.low)
           : is_one_value(left) ? scaled(right, left.low)
                                : Residue();
  }
  case Op::Select:
    return either(of(operands[1]), of(operands[2]));
  default:
    return {};
  }
}

}  // namespace pp::compiler
