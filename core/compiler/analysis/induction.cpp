#include "analysis/induction.hpp"

#include "ir/build.hpp"

namespace pp::compiler {
namespace {

// Whether it has one value before, inside and after the loop, and is safe to evaluate there.
bool is_fixed(const Expr& expr, const VariableSet& assigned) {
  return !mentions(expr, assigned) && !any_node(expr, [](const Expr& node) {
    const bool divides = node->op == Op::Divide || node->op == Op::Remainder;
    return node->op == Op::Load ||
           (divides && (!is_constant(node->operands[1]) || is_constant(node->operands[1], 0)));
  });
}

// The amount, if the statement adds one to an integer variable.
Expr increment_of(const Stmt& stmt) {
  const Expr& sum = stmt.value;
  if (stmt.kind != StmtKind::Assign || !is_integer(sum->type)) {
    return nullptr;
  }
  if ((sum->op == Op::Add || sum->op == Op::Subtract) &&
      is_read_of(sum->operands[0], stmt.variable)) {
    return sum->op == Op::Add ? sum->operands[1] : unary(Op::Negate, sum->operands[1]);
  }
  const bool is_second = sum->op == Op::Add && is_read_of(sum->operands[1], stmt.variable);
  return is_second ? sum->operands[0] : nullptr;
}

// What a trip adds to each variable, or null if it also assigns the variable in another way.
Substitution find_steps(const Stmt& loop, const VariableSet& assigned) {
  Substitution steps;
  for (const Stmt& stmt : loop.body) {
    const Expr amount = increment_of(stmt);
    for (const Variable& variable : assigned_variables(stmt)) {
      Expr& step = steps.try_emplace(variable, integer(0, variable->type)).first->second;
      step = step && amount && is_fixed(amount, assigned) ? step + amount : nullptr;
    }
  }
  return steps;
}

// The last statement of the result is an increment too, for the loop around this one.
Block without_inductions(Stmt loop, const VariableSet& kept) {
  const VariableSet assigned = assigned_variables(loop);
  const Substitution steps = find_steps(loop, assigned);
  Block block;
  Block starts;
  Block finals;
  Renaming inside;
  Expr trips = maximum(loop.end, integer(0));
  for (const Variable& variable : assigned_variables(loop.body)) {
    const Expr& step = steps.at(variable);
    if (!step || kept.contains(variable)) {
      continue;
    }
    if (block.empty() && !is_fixed(trips, assigned)) {
      trips = let(block, "trips", trips);
    }
    const auto convert = is_signed(variable->type) ? exact_cast : cast;
    auto after = [&](const Expr& count) {
      return read(variable) + convert(variable->type, count) * step;
    };
    inside[variable] = make_variable(variable->name, variable->type, variable->position);
    starts.push_back(assign(inside[variable], after(read(loop.variable)), loop.position));
    finals.push_back(assign(variable, after(trips), loop.position));
  }
  append(starts, rename(std::move(loop.body), inside));
  loop.body = std::move(starts);
  block.push_back(std::move(loop));
  append(block, std::move(finals));
  return block;
}

}  // namespace

bool replace_inductions(Block& block, const VariableSet& kept) {
  bool changed = false;
  replace_stmts(block, [&](const Stmt& stmt) {
    const bool is_counted = stmt.kind == StmtKind::For && !breaks_out(stmt.body);
    Block replaced = is_counted ? without_inductions(stmt, kept) : Block{stmt};
    changed = changed || replaced.size() > 1;
    return replaced;
  });
  return changed;
}

}  // namespace pp::compiler
