#include "emit/running_sums.hpp"

#include "analysis/liveness.hpp"

namespace pp::compiler {
namespace {

// What the loop loads, and the scalars that a trip may read from the one before.
VariableSet find_carriers(const Stmt& loop) {
  VariableSet carriers;
  for (const Variable& variable : exposed_variables(loop.body)) {
    if (!variable->is_pointer) {
      carriers.insert(variable);
    }
  }
  for_each_node(loop, [&](const Expr& node) {
    if (node->op == Op::Load) {
      carriers.insert(node->variable);
    }
  });
  return carriers;
}

// The carriers of outer loops count too, since gcc unrolls short inner ones first. It leaves a
// SIMD loop whole, and that carries nothing.
void visit(const Block& block, const VariableSet& carriers, bool is_simd,
           std::unordered_set<const Stmt*>& sums) {
  for (const Stmt& stmt : block) {
    if (is_loop(stmt)) {
      VariableSet all = find_carriers(stmt);
      all.insert(carriers);
      visit(stmt.body, all, stmt.hint == LoopHint::Simd, sums);
    } else if (stmt.kind != StmtKind::Assign && stmt.kind != StmtKind::Store) {
      visit(stmt.body, carriers, is_simd, sums);
      visit(stmt.otherwise, carriers, is_simd, sums);
    } else if (!is_simd && is_float(stmt.value->type) && !is_constant(stmt.value) &&
               carriers.contains(stmt.variable)) {
      sums.insert(&stmt);
    }
  }
}

}  // namespace

std::unordered_set<const Stmt*> find_running_sums(const Block& body) {
  std::unordered_set<const Stmt*> sums;
  visit(body, {}, false, sums);
  return sums;
}

}  // namespace pp::compiler
