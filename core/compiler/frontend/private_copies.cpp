#include "frontend/private_copies.hpp"

#include <unordered_map>

#include "ir/walk.hpp"

namespace pp::compiler::frontend {
namespace {

[[noreturn]] void refuse_early_read(const PrivateCopy& copy) {
  const std::string& name = copy.item->name;
  throw SourceError(copy.item->position,
                    cat('\'', name, "' is private but is read before it is set; use firstprivate(",
                        name, "), or set it first"));
}

// Goes through the code as it is written, and looks at the next access after each copy is made.
class Checker {
 public:
  explicit Checker(const std::vector<PrivateCopy>& copies) {
    for (const PrivateCopy& copy : copies) {
      copies_[copy.copy] = &copy;
    }
  }

  void visit(const Block& block) {
    for (const Stmt& stmt : block) {
      visit(stmt);
    }
  }

  // Whether the original might hold what the copy is read for, or the other way round.
  bool may_differ(const PrivateCopy& copy) const {
    if (read_first_.contains(copy.copy) && !written_.contains(copy.copy)) {
      refuse_early_read(copy);
    }
    return used_.contains(copy.copy) &&
           (used_.contains(copy.original) || read_first_.contains(copy.copy));
  }

 private:
  void visit(const Stmt& stmt) {
    for_each_operand(stmt, [&](const Expr& operand) {
      for_each_node(operand, [&](const Expr& node) {
        const bool is_read = node->op == Op::Load;
        access(node->variable, is_read,
               is_read && node->variable == stmt.variable && same(node->operands[0], stmt.index));
      });
    });
    if (accesses_memory(stmt)) {
      const bool is_update = stmt.kind == StmtKind::Atomic;
      access(stmt.variable, is_update, is_update);
      written_.insert(stmt.variable);
    } else if (const auto made = copies_.find(stmt.variable); made != copies_.end()) {
      unset_[made->second->copy] = made->second;
      unset_[made->second->original] = made->second;
    }
    if (stmt.otherwise.empty()) {
      visit(stmt.body);
      return;
    }
    auto other_path = unset_;
    visit(stmt.body);
    std::swap(other_path, unset_);
    visit(stmt.otherwise);
    std::erase_if(unset_, [&](const auto& entry) { return !other_path.contains(entry.first); });
  }

  void access(const Variable& variable, bool is_read, bool is_update) {
    if (!variable || !variable->is_pointer) {
      return;
    }
    used_.insert(variable);
    const auto entry = unset_.extract(variable);
    if (!entry) {
      return;
    }
    const PrivateCopy& copy = *entry.mapped();
    if (!is_read) {
      unset_.erase(variable == copy.original ? copy.copy : nullptr);  // A helper sets it by name.
      return;
    }
    const std::string& name = copy.item->name;
    if (variable == copy.original) {
      throw SourceError(
          copy.item->position,
          cat('\'', name, "' is private but is read afterwards, where serial C would ",
              "see what was stored inside; use lastprivate(", name, "), or another array"));
    }
    if (is_update) {
      refuse_early_read(copy);
    }
    read_first_.insert(variable);
  }

  std::unordered_map<Variable, const PrivateCopy*> copies_;
  std::unordered_map<Variable, const PrivateCopy*> unset_;
  VariableSet used_;
  VariableSet written_;
  VariableSet read_first_;  // perhaps only under a condition that makes it safe
};

}  // namespace

std::set<const ClauseItem*> check_private_copies(const Block& body,
                                                 const std::vector<PrivateCopy>& copies) {
  std::set<const ClauseItem*> used_outside;
  if (copies.empty()) {
    return used_outside;
  }
  Checker checker(copies);
  checker.visit(body);
  for (const PrivateCopy& copy : copies) {
    if (checker.may_differ(copy)) {
      used_outside.insert(copy.item);
    }
  }
  return used_outside;
}

}  // namespace pp::compiler::frontend
