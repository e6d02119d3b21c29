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

// The comparison that a While makes before each trip.
Expr find_test(const Stmt& loop) {
  if (loop.kind != StmtKind::While || loop.body.size() < 2) {
    return nullptr;
  }
  const Stmt& exit = loop.body.front();
  const bool only_leaves = exit.kind == StmtKind::If && exit.otherwise.empty() &&
                           exit.body.size() == 1 && exit.body[0].kind == StmtKind::Break;
  const Expr test = only_leaves && exit.value->op == Op::Not ? exit.value->operands[0] : nullptr;
  return test && (test->op == Op::Less || test->op == Op::LessEqual) ? test : nullptr;
}

// Empty unless a variable rises by one, without wrapping, to a bound that stays the same.
Block as_counted(const Stmt& loop, const VariableSet& constant_arrays, const VariableSet& kept) {
  const Expr test = find_test(loop);
  const Expr step = test ? increment_of(loop.body.back()) : nullptr;
  if (!step || !is_constant(step, 1)) {
    return {};
  }
  const Variable& variable = loop.body.back().variable;
  const Expr& bound = test->operands[1];
  Block body(loop.body.begin() + 1, loop.body.end() - 1);
  const bool may_change =
      mentions(bound, assigned_variables(loop)) || any_node(bound, [&](const Expr& node) {
        return node->op == Op::Load && !constant_arrays.contains(node->variable);
      });
  const bool cannot_wrap =
      is_signed(variable->type)
          ? is_signed(bound->type) && size_of(bound->type) >= size_of(variable->type)
          : bound->type == variable->type && test->op == Op::Less;
  if (may_change || !cannot_wrap || !same(test->operands[0], cast(bound->type, read(variable))) ||
      kept.contains(variable) || assigned_variables(body).contains(variable) || breaks_out(body)) {
    return {};
  }
  const Variable first = make_variable(variable->name + "_start", variable->type, loop.position);
  const Variable trip = make_variable(variable->name, Type::I64, variable->position);
  const Expr start = cast(Type::I64, read(first));
  const Expr span = cast(Type::I64, bound) - start + (test->op == Op::LessEqual ? 1 : 0);
  // The difference of 64-bit values may overflow where the loop does not run.
  const Expr count =
      size_of(bound->type) < 8
          ? span
          : select(binary(test->op, cast(bound->type, read(first)), bound), span, integer(0));
  const auto set = [&](const Expr& trips) {
    const auto convert = size_of(variable->type) < 8 ? exact_cast : cast;
    return assign(variable, convert(variable->type, start + trips), loop.position);
  };
  body.insert(body.begin(), set(read(trip)));
  return {assign(first, read(variable), loop.position),
          for_count(trip, count, std::move(body), loop.position), set(maximum(count, integer(0)))};
}

}  // namespace

bool count_trips(Block& block, const VariableSet& constant_arrays, const VariableSet& kept) {
  bool changed = false;
  replace_stmts(block, [&](const Stmt& stmt) {
    const Block counted = as_counted(stmt, constant_arrays, kept);
    changed = changed || !counted.empty();
    return counted.empty() ? Block{stmt} : counted;
  });
  return changed;
}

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
