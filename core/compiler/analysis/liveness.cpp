#include "analysis/liveness.hpp"

#include <algorithm>

namespace pp::compiler {
namespace {

// So many are quicker to copy than to do without copying.
constexpr size_t kFewVariables = 32;

// In time that follows the size of the first.
VariableSet common(const VariableSet& few, const VariableSet& many) {
  VariableSet found;
  for (const Variable& variable : few) {
    if (many.contains(variable)) {
      found.insert(variable);
    }
  }
  return found;
}

// One backward pass. With `is_dead`, it ignores the reads of statements that have no effect, and
// collects those statements.
struct Backward {
  const LiveVisitor* visit = nullptr;
  std::unordered_set<const Stmt*>* dead = nullptr;

  void block(const Block& body, VariableSet& live, const VariableSet& at_break) const {
    std::for_each(body.rbegin(), body.rend(), [&](const Stmt& s) { stmt(s, live, at_break); });
  }

  void stmt(const Stmt& s, VariableSet& live, const VariableSet& at_break) const {
    if (visit != nullptr) {
      (*visit)(s, live);
    }
    switch (s.kind) {
    case StmtKind::Assign:
      // `s += 0` folds to `s = s`.
      if (dead != nullptr && (!live.contains(s.variable) || is_read_of(s.value, s.variable))) {
        dead->insert(&s);
        return;
      }
      live.erase(s.variable);
      break;
    case StmtKind::Declare:
    case StmtKind::Request:
      live.erase(s.variable);
      break;
    case StmtKind::Break:
      live = at_break;
      break;
    case StmtKind::If:
      branch(s, live, at_break);
      break;
    case StmtKind::For:
    case StmtKind::While:
      loop(s, live);
      break;
    default:
      block(s.body, live, at_break);
      for (const Variable& result : s.results) {
        live.erase(result);
      }
    }
    add_reads(s, live);
  }

  // Enough of `live` to restore it after a pass over the body. Copying it all at every small
  // statement would take quadratic time.
  static VariableSet at_stake(const Stmt& s, const VariableSet& live) {
    return s.kind == StmtKind::While || breaks_out(s.body) ? live
                                                           : common(assigned_variables(s), live);
  }

  void branch(const Stmt& s, VariableSet& live, const VariableSet& at_break) const {
    if (!s.otherwise.empty() && live.size() > kFewVariables && !breaks_out(s.body) &&
        !breaks_out(s.otherwise)) {
      return branch_in_place(s, live, at_break);
    }
    VariableSet other = s.otherwise.empty() ? at_stake(s, live) : live;
    block(s.body, live, at_break);
    block(s.otherwise, other, at_break);
    live.insert(other);
  }

  // Notes what the first arm leaves, and undoes that for the second.
  void branch_in_place(const Stmt& s, VariableSet& live, const VariableSet& at_break) const {
    VariableSet touched = used_variables(s);
    touched.insert(assigned_variables(s));
    const VariableSet after = common(touched, live);
    block(s.body, live, at_break);
    const VariableSet before_body = common(touched, live);
    for (const Variable& variable : before_body) {
      if (!after.contains(variable)) {
        live.erase(variable);
      }
    }
    live.insert(after);
    block(s.otherwise, live, at_break);
    live.insert(before_body);
  }

  void loop(const Stmt& s, VariableSet& live) const {
    const VariableSet after = at_stake(s, live);
    const bool is_counted = s.kind == StmtKind::For;
    if (!is_counted) {
      live = {};
    }
    // What a trip reads does not depend on later trips, so one pass reaches the fixed point.
    Backward().block(s.body, live, after);
    if (visit != nullptr || dead != nullptr) {
      live.insert(is_counted ? after : VariableSet());
      block(s.body, live, after);
    }
    const bool always_enters = !is_counted || (is_constant(s.begin) && is_constant(s.end) &&
                                               s.end->value.i > s.begin->value.i);
    live.insert(always_enters ? VariableSet() : after);
    live.erase(s.variable);
  }

  static void add_reads(const Stmt& s, VariableSet& live) {
    for_each_operand(s, [&](const Expr& operand) {
      for_each_node(operand, [&](const Expr& node) {
        if (node->variable) {
          live.insert(node->variable);
        }
      });
    });
    if (s.kind == StmtKind::Atomic) {
      live.erase(s.old);
    }
    if (accesses_memory(s) || s.kind == StmtKind::Atomic) {
      live.insert(s.variable);
    }
  }
};

bool always_breaks(const Block& block) {
  return !block.empty() &&
         (block.back().kind == StmtKind::Break ||
          (block.back().kind == StmtKind::If && always_breaks(block.back().body) &&
           always_breaks(block.back().otherwise)));
}

bool prune(Block& block, const std::unordered_set<const Stmt*>& dead) {
  bool changed = false;
  Block kept;
  for (Stmt& stmt : block) {
    // What it reads was not counted as live.
    if (always_breaks(kept)) {
      changed = true;
      break;
    }
    changed |= prune(stmt.body, dead);
    changed |= prune(stmt.otherwise, dead);
    const bool is_empty = (stmt.kind == StmtKind::If || stmt.kind == StmtKind::For) &&
                          stmt.body.empty() && stmt.otherwise.empty();
    if (stmt.kind == StmtKind::If && is_constant(stmt.value)) {
      append(kept, std::move(stmt.value->value.i != 0 ? stmt.body : stmt.otherwise));
      changed = true;
    } else if (is_empty || dead.contains(&stmt)) {
      changed = true;
    } else {
      kept.push_back(std::move(stmt));
    }
  }
  block = std::move(kept);
  return changed;
}

}  // namespace

VariableSet live_before(const Block& block, const VariableSet& live_after) {
  VariableSet live = live_after;
  Backward().block(block, live, live_after);
  return live;
}

VariableSet exposed_variables(const Block& block) {
  return live_before(block, {});
}

void for_each_live_after(const Block& block, const VariableSet& live_after,
                         const LiveVisitor& visit) {
  VariableSet live = live_after;
  Backward{.visit = &visit}.block(block, live, live_after);
}

void remove_dead_code(Block& block, const VariableSet& live_after) {
  std::unordered_set<const Stmt*> dead;
  do {
    dead.clear();
    VariableSet live = live_after;
    Backward{.dead = &dead}.block(block, live, live_after);
  } while (prune(block, dead));
}

}  // namespace pp::compiler
