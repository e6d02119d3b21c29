#pragma once

#include <algorithm>
#include <map>

#include "ir/walk.hpp"

namespace pp::compiler {

// The innermost block around all the uses of each variable that the body assigns.
class Declarations {
 public:
  explicit Declarations(const Block& body) : assigned_(assigned_variables(body)) {
    visit(body);
    for (const Variable& variable : assigned_) {
      if (homes_.contains(variable)) {
        declared_[homes_.at(variable).back()].push_back(variable);
      }
    }
  }

  const std::vector<Variable>& in(const Block& block) { return declared_[&block]; }

 private:
  void visit(const Block& block) {
    path_.push_back(&block);
    for (const Stmt& stmt : block) {
      for_each_operand(stmt, [&](const Expr& operand) {
        for_each_node(operand, [&](const Expr& node) { note(node->variable); });
      });
      note(stmt.old);
      std::ranges::for_each(stmt.results, [&](const Variable& result) { note(result); });
      // A loop declares its own counter.
      const bool counts = stmt.kind == StmtKind::For;
      if (counts) {
        counters_.push_back(stmt.variable);
      }
      note(stmt.variable);
      visit(stmt.body);
      visit(stmt.otherwise);
      if (counts) {
        counters_.pop_back();
      }
    }
    path_.pop_back();
  }

  void note(const Variable& variable) {
    if (assigned_.contains(variable) && std::ranges::count(counters_, variable) == 0) {
      std::vector<const Block*>& home = homes_.try_emplace(variable, path_).first->second;
      home.erase(std::ranges::mismatch(home, path_).in1, home.end());
    }
  }

  VariableSet assigned_;
  std::vector<const Block*> path_;
  std::vector<Variable> counters_;
  std::unordered_map<Variable, std::vector<const Block*>> homes_;
  std::map<const Block*, std::vector<Variable>> declared_;
};

}  // namespace pp::compiler
