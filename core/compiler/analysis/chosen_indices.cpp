#include "analysis/chosen_indices.hpp"

#include <algorithm>

#include "ir/build.hpp"

namespace pp::compiler {
namespace {

VariableSet variables_in_indices(const Block& body) {
  VariableSet found;
  const auto add = [&](const Expr& index) {
    for_each_node(index, [&](const Expr& node) {
      if (node->op == Op::Read) {
        found.insert(node->variable);
      }
    });
  };
  for_each_stmt(body, [&](const Stmt& stmt) {
    if (stmt.index) {
      add(stmt.index);
    }
    for_each_operand(stmt, [&](const Expr& operand) {
      for_each_node(operand, [&](const Expr& node) {
        if (node->op == Op::Load) {
          add(node->operands[0]);
        }
      });
    });
  });
  return found;
}

}  // namespace

bool name_tests_of_indices(Block& body, const Propagation& options) {
  const VariableSet in_indices = variables_in_indices(body);
  const auto changes = [&](const Expr& node) {
    return node->op == Op::Load && !options.constant_arrays.contains(node->variable);
  };
  const auto chooses_index = [&](const Stmt& stmt) {
    return stmt.kind == StmtKind::If && any_node(stmt.value, changes) &&
           !mentions(stmt.value, options.followed) && !any_stmt(stmt, writes_memory) &&
           std::ranges::any_of(assigned_variables(stmt), [&](const Variable& variable) {
             return in_indices.contains(variable) && !options.followed.contains(variable);
           });
  };
  if (std::ranges::none_of(body, [&](const Stmt& stmt) { return any_stmt(stmt, chooses_index); })) {
    return false;
  }
  replace_stmts(body, [&](Stmt stmt) {
    Block block;
    if (chooses_index(stmt)) {
      stmt.value = let(block, "test", stmt.value);
    }
    block.push_back(std::move(stmt));
    return block;
  });
  return true;
}

}  // namespace pp::compiler
