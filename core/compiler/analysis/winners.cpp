#include "analysis/winners.hpp"

#include "analysis/polynomial.hpp"
#include "ir/build.hpp"

namespace pp::compiler {
namespace {

struct Bounds {
  Expr low;
  Expr high;
};

// Whether it can be evaluated anywhere in the nest.
bool is_total(const Nest& nest, const Expr& expr) {
  return nest.depends_on_inputs_only(expr) && !any_node(expr, [](const Expr& node) {
           return node->op == Op::Divide || node->op == Op::Remainder;
         });
}

// Of a constant, or a counter plus a constant.
std::optional<Bounds> bound_value(const Nest& nest, const Substitution& counts, const Expr& value) {
  const Expr sum = simplify_index(cast(Type::I64, value));
  if (is_constant(sum)) {
    return Bounds{sum, sum};
  }
  const bool is_offset = sum->op == Op::Add && is_constant(sum->operands[1]);
  const Expr& counter = is_offset ? sum->operands[0] : sum;
  const auto count = counter->op == Op::Read ? counts.find(counter->variable) : counts.end();
  if (count == counts.end() || !is_total(nest, count->second)) {
    return std::nullopt;
  }
  const Expr first = is_offset ? sum->operands[1] : integer(0);
  return Bounds{first, first + count->second - 1};
}

}  // namespace

void bound_winners(Nest& nest) {
  Substitution counts;
  std::unordered_map<Variable, Bounds> bounds;
  VariableSet others = nest.accumulated();
  for_each_stmt(nest.body, [&](const Stmt& stmt) {
    if (stmt.kind == StmtKind::For) {
      counts[stmt.variable] = stmt.end;
    }
    const bool is_plain = stmt.kind == StmtKind::Assign && !stmt.variable->is_pointer &&
                          is_integer(stmt.variable->type) && is_signed(stmt.variable->type);
    if (const auto own = is_plain ? bound_value(nest, counts, stmt.value) : std::nullopt) {
      Bounds& all = bounds.try_emplace(stmt.variable, *own).first->second;
      all = {minimum(all.low, own->low), maximum(all.high, own->high)};
    } else if (stmt.variable) {
      others.insert(stmt.variable);
    }
  });
  Substitution clamped;
  for (const auto& [variable, range] : bounds) {
    if (!others.contains(variable)) {
      const Expr wide = cast(Type::I64, read(variable));
      clamped[variable] = exact_cast(variable->type, minimum(maximum(wide, range.low), range.high));
    }
  }
  rewrite(nest.body, [&](const Expr& node) {
    return node->op == Op::Load ? with_operands(node, {substitute(node->operands[0], clamped)})
                                : node;
  });
  edit_each_stmt(nest.body, [&](Stmt& stmt) {
    stmt.index = stmt.index ? substitute(stmt.index, clamped) : nullptr;
  });
}

}  // namespace pp::compiler
