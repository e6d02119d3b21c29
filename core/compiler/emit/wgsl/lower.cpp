#include "emit/wgsl/lower.hpp"

#include <algorithm>
#include <span>
#include <utility>

#include "ir/build.hpp"
#include "ir/math.hpp"
#include "ir/walk.hpp"

namespace pp::compiler::wgsl {
namespace {

// wgpu's parser recurses, and takes the process with it if the stack runs out.
constexpr int kMaxDepth = 12;
constexpr int kCheapCall = 10;

bool needs_branch(const Expr& lazy) {
  return std::ranges::any_of(std::span(lazy->operands).subspan(1), [](const Expr& side) {
    return any_node(side, [](const Expr& node) {
      return node->op == Op::Checked || (node->op == Op::Call && node->function->cost > kCheapCall);
    });
  });
}

struct Lowered {
  Expr expr;
  int depth = 0;
};

Lowered lower(const Expr& expr, Block& block);

Expr lower_choice(const Expr& lazy, Block& block) {
  const Variable chosen = make_variable("chosen", lazy->type);
  const auto side = [&](const Expr& value) {
    Block work;
    const Expr result = lower(value, work).expr;
    work.push_back(assign(chosen, result));
    return work;
  };
  const std::vector<Expr>& operands = lazy->operands;
  const Expr condition = lower(operands[0], block).expr;
  Block if_true = side(lazy->op == Op::Or ? boolean(true) : operands[1]);
  Block if_false = side(lazy->op == Op::And ? boolean(false) : operands.back());
  block.push_back(if_then(condition, std::move(if_true), std::move(if_false)));
  return read(chosen);
}

Expr lower_check(const ExprNode& check, const std::vector<Expr>& operands, Block& block) {
  const Variable index = make_variable("index", Type::I64);
  const Expr& low = operands[1];
  block.push_back(assign(index, operands[0]));
  append_if(
      block, either(less(read(index), low), at_most(operands[2], read(index))),
      {store(check.variable, integer(0), integer(check.value.i, Type::I32)), assign(index, low)});
  return read(index);
}

Lowered lower(const Expr& expr, Block& block) {
  if (expr->operands.empty()) {
    return {expr};
  }
  if (is_lazy(expr->op) && needs_branch(expr)) {
    return {lower_choice(expr, block)};
  }
  // The printer must still see that they are one value.
  if (expr->operands.size() == 2 && same(expr->operands[0], expr->operands[1])) {
    const Expr operand = let(block, "both", lower(expr->operands[0], block).expr);
    return {with_operands(expr, {operand, operand}), 1};
  }
  std::vector<Expr> operands;
  int depth = 0;
  for (const Expr& operand : expr->operands) {
    const Lowered inner = lower(operand, block);
    operands.push_back(inner.expr);
    depth = std::max(depth, inner.depth + 1);
  }
  if (expr->op == Op::Checked) {
    return {lower_check(*expr, operands, block)};
  }
  const Expr whole = with_operands(expr, std::move(operands));
  return depth < kMaxDepth ? Lowered{whole, depth} : Lowered{let(block, "part", whole)};
}

Expr kept(const Expr& bound, const Stmt& loop, Block& block) {
  if (bound->operands.empty() && !mentions(bound, assigned_variables(loop))) {
    return bound;
  }
  const Variable variable = make_variable("bound", bound->type);
  block.push_back(assign(variable, bound));
  return read(variable);
}

}  // namespace

Block lower_expressions(const Block& body) {
  Block lowered = body;
  replace_stmts(lowered, [](const Stmt& given) {
    Block block;
    Stmt stmt = given;
    // An Atomic's value is evaluated at each attempt, so its steps become the statement's body.
    const Expr repeated =
        stmt.kind == StmtKind::Atomic ? std::exchange(stmt.value, nullptr) : nullptr;
    rewrite_operands(stmt, [&](const Expr& operand) { return lower(operand, block).expr; });
    if (repeated) {
      stmt.value = lower(repeated, stmt.body).expr;
    }
    if (stmt.kind == StmtKind::For) {
      stmt.end = kept(stmt.end, stmt, block);
      stmt.step = kept(stmt.step, stmt, block);
    }
    block.push_back(std::move(stmt));
    return block;
  });
  return lowered;
}

}  // namespace pp::compiler::wgsl
