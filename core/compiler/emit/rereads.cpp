#include "emit/rereads.hpp"

#include <algorithm>
#include <set>

namespace pp::compiler {
namespace {

class Search {
 public:
  explicit Search(const Schedule& schedule) : arrays_(schedule.arrays) {}

  // `stored` holds the bindings that may have been written by then.
  bool in(const Block& block, std::set<int>& stored, bool is_chosen) const {
    for (const Stmt& stmt : block) {
      note_earlier_trips(stmt, stored);
      // A variable that is just a load may meet another where branches or trips join.
      const bool is_copy = stmt.kind == StmtKind::Assign && stmt.value->op == Op::Load;
      const bool may_merge = is_copy || (is_chosen && stmt.kind != StmtKind::If);
      bool found = false;
      for_each_operand(stmt,
                       [&](const Expr& expr) { found = found || in(expr, stored, may_merge); });
      std::set<int> if_false = stored;
      const bool has_sides = !stmt.body.empty() && !stmt.otherwise.empty();
      if (found || in(stmt.body, stored, has_sides) || in(stmt.otherwise, if_false, has_sides)) {
        return true;
      }
      stored.merge(if_false);
      note_store(stmt, stored);
    }
    return false;
  }

  void find_rereads(const Block& block, std::set<int>& stored, std::set<int>& found) const {
    for (const Stmt& stmt : block) {
      note_earlier_trips(stmt, stored);
      note_load(stmt.kind == StmtKind::LoadVector ? stmt.variable : nullptr, stored, found);
      for_each_operand(stmt, [&](const Expr& operand) {
        for_each_node(operand, [&](const Expr& node) { note_load(node->variable, stored, found); });
      });
      std::set<int> if_false = stored;
      find_rereads(stmt.body, stored, found);
      find_rereads(stmt.otherwise, if_false, found);
      stored.merge(if_false);
      note_store(stmt, stored);
    }
  }

 private:
  // A schedule's own loops are rolled, and their trips are independent.
  void note_earlier_trips(const Stmt& stmt, std::set<int>& stored) const {
    if (is_loop(stmt) && stmt.hint != LoopHint::Rolled) {
      for_each_stmt(stmt, [&](const Stmt& inner) { note_store(inner, stored); });
    }
  }

  bool in(const Expr& expr, const std::set<int>& stored, bool is_chosen) const {
    if (is_chosen && expr->op == Op::Load && stored.contains(binding_of(expr->variable))) {
      return true;
    }
    return std::ranges::any_of(expr->operands, [&](const Expr& operand) {
      return in(operand, stored, is_chosen || is_lazy(expr->op));
    });
  }

  void note_load(const Variable& pointer, const std::set<int>& stored, std::set<int>& found) const {
    if (stored.contains(binding_of(pointer))) {
      found.insert(binding_of(pointer));
    }
  }

  int binding_of(const Variable& pointer) const {
    const auto found = std::ranges::find(arrays_, pointer, &DeviceArray::pointer);
    return found == arrays_.end() ? -1 : found->binding;
  }

  void note_store(const Stmt& stmt, std::set<int>& stored) const {
    if (accesses_memory(stmt) && stmt.kind != StmtKind::LoadVector &&
        binding_of(stmt.variable) >= 0) {
      stored.insert(binding_of(stmt.variable));
    }
  }

  const std::vector<DeviceArray>& arrays_;
};

}  // namespace

std::set<int> find_reread_bindings(const Schedule& schedule, const Stage& stage) {
  std::set<int> stored;
  std::set<int> found;
  Search(schedule).find_rereads(stage.body, stored, found);
  return found;
}

bool may_choose_own_store(const Schedule& schedule, const Stage& stage) {
  std::set<int> stored;
  return Search(schedule).in(stage.body, stored, false);
}

}  // namespace pp::compiler
