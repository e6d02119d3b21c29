#include "schedule/lockstep.hpp"

namespace pp::compiler {

VariableSet varying_variables(const Block& body, const Variable& counter) {
  VariableSet varying = assigned_variables(body);
  for_each_stmt(body, [&](const Stmt& stmt) {
    if (stmt.kind == StmtKind::For) {
      varying.erase(stmt.variable);
    }
  });
  varying.insert(counter);
  return varying;
}

bool runs_in_lockstep(const Nest& nest, const Stmt& stmt, const VariableSet& varying) {
  bool is_uniform =
      stmt.kind == StmtKind::If || (stmt.kind == StmtKind::For && !breaks_out(stmt.body));
  for_each_operand(stmt, [&](const Expr& operand) {
    is_uniform = is_uniform && !mentions(operand, varying) && !nest.loads_written_array(operand);
  });
  return is_uniform;
}

}  // namespace pp::compiler
