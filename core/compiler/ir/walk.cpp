#include "ir/walk.hpp"

#include <algorithm>

#include "ir/division.hpp"
#include "ir/primitives.hpp"

namespace pp::compiler {

bool VariableSet::insert(const Variable& variable) {
  const bool is_new = members_.insert(variable.get()).second;
  if (is_new) {
    order_.push_back(variable);
  }
  return is_new;
}

void VariableSet::insert(const VariableSet& others) {
  for (const Variable& variable : others) {
    insert(variable);
  }
}

void VariableSet::erase(const Variable& variable) {
  if (members_.erase(variable.get()) != 0) {
    // It is mostly among the latest.
    order_.erase(std::find(order_.rbegin(), order_.rend(), variable).base() - 1);
  }
}

void for_each_node(const Expr& expr, const ExprVisitor& visit) {
  visit(expr);
  for (const Expr& operand : expr->operands) {
    for_each_node(operand, visit);
  }
}

void for_each_stmt(const Stmt& stmt, const StmtVisitor& visit) {
  visit(stmt);
  for_each_stmt(stmt.body, visit);
  for_each_stmt(stmt.otherwise, visit);
}

void for_each_stmt(const Block& block, const StmtVisitor& visit) {
  for (const Stmt& stmt : block) {
    for_each_stmt(stmt, visit);
  }
}

void edit_each_stmt(Block& block, const std::function<void(Stmt&)>& edit) {
  for (Stmt& stmt : block) {
    edit(stmt);
    edit_each_stmt(stmt.body, edit);
    edit_each_stmt(stmt.otherwise, edit);
  }
}

void replace_stmts(Block& block, const std::function<Block(const Stmt&)>& replace) {
  Block replaced;
  for (Stmt& stmt : block) {
    replace_stmts(stmt.body, replace);
    replace_stmts(stmt.otherwise, replace);
    append(replaced, replace(stmt));
  }
  block = std::move(replaced);
}

void for_each_operand(const Stmt& stmt, const ExprVisitor& visit) {
  for (const Expr* operand :
       {&stmt.index, &stmt.value, &stmt.begin, &stmt.end, &stmt.step, &stmt.promise}) {
    if (*operand) {
      visit(*operand);
    }
  }
  std::for_each(stmt.values.begin(), stmt.values.end(), visit);
}

void rewrite_operands(Stmt& stmt, const ExprRewriter& rewriter) {
  for (Expr* operand :
       {&stmt.index, &stmt.value, &stmt.begin, &stmt.end, &stmt.step, &stmt.promise}) {
    if (*operand) {
      *operand = rewriter(*operand);
    }
  }
  for (Expr& value : stmt.values) {
    value = rewriter(value);
  }
}

void for_each_node(const Stmt& stmt, const ExprVisitor& visit) {
  for_each_stmt(stmt, [&](const Stmt& inner) {
    for_each_operand(inner, [&](const Expr& operand) { for_each_node(operand, visit); });
  });
}

bool any_node(const Expr& expr, const std::function<bool(const Expr&)>& test) {
  return test(expr) || std::any_of(expr->operands.begin(), expr->operands.end(),
                                   [&](const Expr& operand) { return any_node(operand, test); });
}

bool any_stmt(const Stmt& stmt, const std::function<bool(const Stmt&)>& test) {
  bool found = false;
  for_each_stmt(stmt, [&](const Stmt& inner) { found = found || test(inner); });
  return found;
}

Expr rewrite(const Expr& expr, const ExprRewriter& rewriter) {
  std::vector<Expr> operands;
  operands.reserve(expr->operands.size());
  for (const Expr& operand : expr->operands) {
    operands.push_back(rewrite(operand, rewriter));
  }
  Expr rebuilt = with_operands(expr, std::move(operands));
  // Folding may have left an operand, which has been offered already.
  const bool folded = rebuilt->op != expr->op;
  return folded ? rebuilt : rewriter(rebuilt);
}

void rewrite(Block& block, const ExprRewriter& rewriter) {
  edit_each_stmt(block, [&](Stmt& stmt) {
    rewrite_operands(stmt, [&](const Expr& operand) { return rewrite(operand, rewriter); });
  });
}

Expr substitute(const Expr& expr, const Substitution& values) {
  return rewrite(expr, [&](const Expr& node) {
    const auto found = node->op == Op::Read ? values.find(node->variable) : values.end();
    return found == values.end() ? node : found->second;
  });
}

Block substitute(Block block, const Substitution& values) {
  edit_each_stmt(block, [&](Stmt& stmt) {
    rewrite_operands(stmt, [&](const Expr& operand) { return substitute(operand, values); });
  });
  return block;
}

Expr rename(const Expr& expr, const Renaming& names) {
  return rewrite(expr, [&](const Expr& node) {
    const auto found = names.find(node->variable);
    if (found == names.end()) {
      return node;
    }
    auto copy = std::make_shared<ExprNode>(*node);
    copy->variable = found->second;
    return Expr(copy);
  });
}

Block rename(Block block, const Renaming& names) {
  auto replace = [&](Variable& variable) {
    if (const auto found = names.find(variable); found != names.end()) {
      variable = found->second;
    }
  };
  edit_each_stmt(block, [&](Stmt& stmt) {
    rewrite_operands(stmt, [&](const Expr& operand) { return rename(operand, names); });
    replace(stmt.variable);
    replace(stmt.old);
    std::for_each(stmt.results.begin(), stmt.results.end(), replace);
    for (ReductionClause& clause : stmt.clauses.reductions) {
      replace(clause.variable);
    }
  });
  return block;
}

bool mentions(const Expr& expr, const Variable& variable) {
  return any_node(expr, [&](const Expr& node) { return node->variable == variable; });
}

bool mentions(const Expr& expr, const VariableSet& variables) {
  return any_node(expr, [&](const Expr& node) { return variables.contains(node->variable); });
}

bool has_load(const Expr& expr) {
  return any_node(expr, [](const Expr& node) { return node->op == Op::Load; });
}

bool accesses_memory(const Stmt& stmt) {
  return stmt.index != nullptr;
}

bool writes_memory(const Stmt& stmt) {
  return written_pointer(stmt) != nullptr;
}

Variable written_pointer(const Stmt& stmt) {
  if (primitive_of(stmt) != nullptr) {
    const std::vector<Variable> outputs = pointers_written_by(stmt);
    return outputs.empty() ? nullptr : outputs[0];
  }
  if (is_request(stmt)) {
    const bool writes = stmt.service == Service::Reallocate || stmt.service == Service::Free ||
                        stmt.service == Service::Copy || stmt.service == Service::Fill ||
                        (stmt.service == Service::Library && !stmt.values.empty());
    return writes && !asks_overlap(stmt) ? stmt.values[0]->variable : nullptr;
  }
  const bool writes = accesses_memory(stmt) && stmt.kind != StmtKind::LoadVector &&
                      (stmt.kind != StmtKind::Atomic || stmt.value);
  return writes ? stmt.variable : nullptr;
}

bool is_scalar_code(const Stmt& stmt) {
  bool may_fail = false;
  for_each_node(stmt, [&](const Expr& node) {
    may_fail = may_fail || node->op == Op::Load || may_divide_by_zero(node);
  });
  return !may_fail && !any_stmt(stmt, [](const Stmt& inner) {
    return inner.kind != StmtKind::Assign && inner.kind != StmtKind::If;
  });
}

bool holds_loop(const Stmt& stmt) {
  return any_stmt(stmt, is_loop);
}

bool holds_loops(const Block& block) {
  return std::ranges::any_of(block, holds_loop);
}

bool breaks_out(const Block& block) {
  return std::any_of(block.begin(), block.end(), [](const Stmt& stmt) {
    return stmt.kind == StmtKind::Break ||
           (!is_loop(stmt) && (breaks_out(stmt.body) || breaks_out(stmt.otherwise)));
  });
}

VariableSet assigned_variables(const Stmt& stmt) {
  VariableSet assigned;
  for_each_stmt(stmt, [&](const Stmt& inner) {
    if (inner.variable && !accesses_memory(inner)) {
      assigned.insert(inner.variable);
    }
    if (inner.kind == StmtKind::Atomic) {
      assigned.insert(inner.old);
    }
    for (const Variable& result : inner.results) {
      assigned.insert(result);
    }
  });
  return assigned;
}

VariableSet used_variables(const Stmt& stmt) {
  VariableSet used;
  for_each_node(stmt, [&](const Expr& node) {
    if (node->variable) {
      used.insert(node->variable);
    }
  });
  for_each_stmt(stmt, [&](const Stmt& inner) {
    if (accesses_memory(inner) || inner.kind == StmtKind::Atomic) {
      used.insert(inner.variable);
    }
  });
  return used;
}

VariableSet assigned_variables(const Block& block) {
  VariableSet assigned;
  for (const Stmt& stmt : block) {
    assigned.insert(assigned_variables(stmt));
  }
  return assigned;
}

VariableSet used_variables(const Block& block) {
  VariableSet used;
  for (const Stmt& stmt : block) {
    used.insert(used_variables(stmt));
  }
  return used;
}

VariableSet live_at_end(const Function& function) {
  VariableSet live;
  if (function.result) {
    live.insert(function.result);
  }
  for (const Global& global : function.globals) {
    if (!global.is_in_memory() && !global.is_const) {
      live.insert(global.variable);
    }
  }
  return live;
}

}  // namespace pp::compiler
