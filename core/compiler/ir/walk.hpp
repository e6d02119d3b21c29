// Visiting and rewriting the IR.
#pragma once

#include <functional>
#include <unordered_map>
#include <unordered_set>

#include "ir/stmt.hpp"

namespace pp::compiler {

// Variables in order of insertion, so that generated code never depends on addresses.
class VariableSet {
 public:
  bool insert(const Variable& variable);
  void insert(const VariableSet& others);
  void erase(const Variable& variable);
  bool contains(const Variable& variable) const { return members_.contains(variable.get()); }
  bool empty() const { return order_.empty(); }
  size_t size() const { return order_.size(); }
  auto begin() const { return order_.begin(); }
  auto end() const { return order_.end(); }

 private:
  std::vector<Variable> order_;
  std::unordered_set<const VariableInfo*> members_;
};

using ExprVisitor = std::function<void(const Expr&)>;
using StmtVisitor = std::function<void(const Stmt&)>;
using ExprRewriter = std::function<Expr(const Expr&)>;
using Substitution = std::unordered_map<Variable, Expr>;
using Renaming = std::unordered_map<Variable, Variable>;

// Parents come before their children.
void for_each_node(const Expr& expr, const ExprVisitor& visit);
void for_each_stmt(const Block& block, const StmtVisitor& visit);
void for_each_stmt(const Stmt& stmt, const StmtVisitor& visit);
void edit_each_stmt(Block& block, const std::function<void(Stmt&)>& edit);

// Replaces each statement, inner ones first, with what `replace` gives for it.
void replace_stmts(Block& block, const std::function<Block(const Stmt&)>& replace);

// The statement's own expressions, not those of statements inside it.
void for_each_operand(const Stmt& stmt, const ExprVisitor& visit);
void rewrite_operands(Stmt& stmt, const ExprRewriter& rewriter);

// Every node of every expression in the statement and those inside it.
void for_each_node(const Stmt& stmt, const ExprVisitor& visit);

bool any_node(const Expr& expr, const std::function<bool(const Expr&)>& test);
bool any_stmt(const Stmt& stmt, const std::function<bool(const Stmt&)>& test);

// Rewrites children first, then offers the rebuilt node to `rewriter`.
Expr rewrite(const Expr& expr, const ExprRewriter& rewriter);
void rewrite(Block& block, const ExprRewriter& rewriter);

// Replaces reads of scalars.
Expr substitute(const Expr& expr, const Substitution& values);
Block substitute(Block block, const Substitution& values);

// Replaces variables wherever they are read, assigned or indexed.
Expr rename(const Expr& expr, const Renaming& names);
Block rename(Block block, const Renaming& names);

bool mentions(const Expr& expr, const Variable& variable);
bool mentions(const Expr& expr, const VariableSet& variables);
bool has_load(const Expr& expr);

// Whether `variable` names the array that the statement accesses.
bool accesses_memory(const Stmt& stmt);

// True also of a Request that changes or frees memory, whose `variable` is not that array.
bool writes_memory(const Stmt& stmt);
// The pointer through which it does so. Null if it does not.
Variable written_pointer(const Stmt& stmt);

inline bool is_request(const Stmt& stmt) {
  return stmt.kind == StmtKind::Request;
}

// Whether the statement only assigns variables, with no loop and no load, and cannot fail.
bool is_scalar_code(const Stmt& stmt);

// Whether it is a loop, or has one inside.
bool holds_loop(const Stmt& stmt);
bool holds_loops(const Block& block);

// Whether a Break in the block leaves a loop around the block.
bool breaks_out(const Block& block);

// These include pointers, loop counters and nested statements.
VariableSet assigned_variables(const Stmt& stmt);
VariableSet assigned_variables(const Block& block);
VariableSet used_variables(const Stmt& stmt);
VariableSet used_variables(const Block& block);

// What outlives the body: its result, and the module's scalars and pointers.
VariableSet live_at_end(const Function& function);

}  // namespace pp::compiler
