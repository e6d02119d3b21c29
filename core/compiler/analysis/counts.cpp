#include "analysis/counts.hpp"

#include "analysis/polynomial.hpp"
#include "ir/walk.hpp"

namespace pp::compiler {
namespace {

bool is_needless_guard(const Expr& count, const VariableSet& counters) {
  if (count->op != Op::Select || !is_constant(count->operands[2], 0)) {
    return false;
  }
  const Expr& test = count->operands[0];
  if (test->op != Op::LessEqual || test->operands[0]->type != Type::I64 || has_load(test) ||
      !mentions(test, counters)) {
    return false;
  }
  // The user may have written it, so the plain count must be seen to give no trips either.
  const Expr& plain = count->operands[1];
  const bool has_step = plain->op == Op::Divide && is_constant(plain->operands[1]);
  const int64_t step = has_step ? plain->operands[1]->value.i : 1;
  Polynomials polynomials;
  const Polynomial span =
      add_scaled(polynomials.expand(test->operands[1]), polynomials.expand(test->operands[0]), -1);
  const Polynomial extra =
      add_scaled(polynomials.expand(has_step ? plain->operands[0] : plain), span, -1);
  const std::optional<int64_t> rounding = exact_ratio(extra, {{{}, 1}});
  return step > 0 && rounding && *rounding <= step;
}

void visit(Block& block, VariableSet& counters) {
  for (Stmt& stmt : block) {
    if (stmt.kind == StmtKind::For) {
      stmt.end = is_needless_guard(stmt.end, counters) ? stmt.end->operands[1] : stmt.end;
      counters.insert(stmt.variable);
    }
    visit(stmt.body, counters);
    visit(stmt.otherwise, counters);
  }
}

}  // namespace

void drop_count_guards(Block& block) {
  VariableSet counters;
  visit(block, counters);
}

}  // namespace pp::compiler
