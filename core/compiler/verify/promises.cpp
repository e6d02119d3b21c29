#include "verify/promises.hpp"

#include <algorithm>

#include "analysis/liveness.hpp"
#include "analysis/pointers.hpp"

namespace pp::compiler::checking {
namespace {

using NodeTest = std::function<bool(const Expr&)>;

// Whatever in a loop's body is computed from some variables, or from some loads.
class Dependents {
 public:
  Dependents(const Block& body, VariableSet seeds, NodeTest is_source)
      : variables_(std::move(seeds)), is_source_(std::move(is_source)) {
    for_each_stmt(body, [&](const Stmt& stmt) {
      if (stmt.kind == StmtKind::Assign && !assigned_.insert(stmt.variable)) {
        reassigned_.insert(stmt.variable);
      }
    });
    for (size_t known = SIZE_MAX; known != variables_.size();) {
      known = variables_.size();
      spread(body, false);
    }
  }

  bool hold(const Expr& expr) const {
    return expr && (mentions(expr, variables_) || any_node(expr, is_source_));
  }
  bool hold_target_of(const Stmt& store) const {
    return variables_.contains(store.variable) || hold(store.index);
  }
  bool decide(const Stmt& stmt) const { return decided_.contains(&stmt); }

 private:
  void spread(const Block& block, bool is_decided) {
    for (const Stmt& stmt : block) {
      if (is_decided) {
        decided_.insert(&stmt);
      }
      if (stmt.kind == StmtKind::Assign &&
          (hold(stmt.value) || (is_decided && reassigned_.contains(stmt.variable)))) {
        variables_.insert(stmt.variable);
      } else if (stmt.kind == StmtKind::Atomic) {
        variables_.insert(stmt.old);
      }
      const bool is_inside = is_decided || (stmt.kind == StmtKind::If && hold(stmt.value));
      spread(stmt.body, is_inside);
      spread(stmt.otherwise, is_inside);
    }
  }

  VariableSet variables_;
  NodeTest is_source_;
  VariableSet assigned_;
  VariableSet reassigned_;
  std::unordered_set<const Stmt*> decided_;
};

bool is_store(const Stmt& stmt) {
  return stmt.kind == StmtKind::Store || (stmt.kind == StmtKind::Atomic && stmt.value);
}

void find_constant_stores(const Stmt& loop, Promises& promises) {
  VariableSet changing = promises.carried;
  for_each_stmt(loop, [&](const Stmt& stmt) {
    if (stmt.kind == StmtKind::For) {
      changing.insert(stmt.variable);
    }
  });
  const VariableSet written = written_pointers(loop.body);
  const Dependents varying(loop.body, changing, [&](const Expr& node) {
    return node->op == Op::Load && written.contains(node->variable);
  });
  for_each_stmt(loop.body, [&](const Stmt& stmt) {
    if (is_store(stmt) && !varying.hold(stmt.value)) {
      promises.constant_stores.insert(&stmt);
    }
  });
}

// `if (x[i] > best[0]) best[0] = x[i]` tests the array too, but is a search and not a mark.
bool is_compared(const Stmt& loop, const Expr& value) {
  return any_stmt(loop, [&](const Stmt& stmt) {
    return stmt.kind == StmtKind::If && any_node(stmt.value, [&](const Expr& node) {
             return is_comparison(node->op) &&
                    (same(node->operands[0], value) || same(node->operands[1], value));
           });
  });
}

void find_marks(const Stmt& loop, Promises& promises) {
  for (const Variable& array : written_pointers(loop.body)) {
    const Dependents tested(loop.body, {}, [&](const Expr& node) {
      return node->op == Op::Load && node->variable == array;
    });
    for_each_stmt(loop.body, [&](const Stmt& stmt) {
      if (is_store(stmt) && stmt.variable == array && tested.decide(stmt) && !is_update(stmt) &&
          !is_compared(loop, stmt.value)) {
        promises.marks.insert(&stmt);
      }
    });
  }
}

bool reads_a_neighbour(const Stmt& store) {
  return any_node(store.value, [&](const Expr& node) {
    return node->op == Op::Load && node->variable == store.variable &&
           !same(node->operands[0], store.index);
  });
}

// Analysis sees these collide, where an index from data would be trusted.
void find_accumulations(const Stmt& loop, Promises& promises) {
  VariableSet counters = promises.carried;
  counters.insert(loop.variable);
  const Dependents counted(loop.body, counters, [](const Expr&) { return false; });
  const Dependents loaded(
      loop.body, {}, [&](const Expr& node) { return node->op == Op::Load && counted.hold(node); });
  for_each_stmt(loop.body, [&](const Stmt& stmt) {
    if (stmt.kind == StmtKind::Store &&
        (!counted.hold_target_of(stmt) ||
         (is_update(stmt) && !loaded.hold_target_of(stmt) && !reads_a_neighbour(stmt)))) {
      promises.accumulations.insert(&stmt);
    }
  });
}

}  // namespace

bool is_update(const Stmt& stmt) {
  if (stmt.kind == StmtKind::Atomic) {
    return stmt.value && mentions(stmt.value, stmt.old);
  }
  return stmt.kind == StmtKind::Store && any_node(stmt.value, [&](const Expr& node) {
           return node->op == Op::Load && node->variable == stmt.variable &&
                  same(node->operands[0], stmt.index);
         });
}

bool repeats_its_stores(const Stmt& loop) {
  VariableSet counter;
  counter.insert(loop.variable);
  const Dependents counted(loop.body, counter, [](const Expr&) { return false; });
  VariableSet declared;
  bool repeats = false;
  for_each_stmt(loop.body, [&](const Stmt& stmt) {
    if (stmt.kind == StmtKind::Declare) {
      declared.insert(stmt.variable);
    }
    repeats = repeats ||
              (stmt.kind == StmtKind::Store && !declared.contains(stmt.variable) &&
               !counted.hold_target_of(stmt) && (has_load(stmt.value) || counted.hold(stmt.value)));
  });
  return repeats;
}

VariableSet atomic_scalars(const Stmt& loop) {
  VariableSet scalars;
  for_each_stmt(loop, [&](const Stmt& stmt) {
    if (stmt.kind == StmtKind::Atomic && !stmt.index) {
      scalars.insert(stmt.variable);
    }
  });
  return scalars;
}

Promises find_promises(const Stmt& loop, bool is_inner, const VariableSet& reduced) {
  Promises promises;
  const VariableSet exposed = exposed_variables(loop.body);
  for (const Variable& variable : assigned_variables(loop.body)) {
    if (exposed.contains(variable)) {
      promises.carried.insert(variable);
    }
  }
  if (loop.marking < Marking::Simd || breaks_out(loop.body)) {
    return promises;
  }
  if (is_inner || loop.marking == Marking::Simd) {
    const VariableSet atomic = atomic_scalars(loop);
    const auto is_undeclared = [&](const Variable& variable) {
      return !reduced.contains(variable) && !atomic.contains(variable);
    };
    const auto is_section = [&](const ReductionClause& clause) {
      return is_inner && clause.variable->is_pointer;
    };
    if (std::ranges::any_of(promises.carried, is_undeclared) ||
        std::ranges::any_of(loop.clauses.reductions, is_section)) {
      return promises;
    }
    find_accumulations(loop, promises);
  }
  promises.is_independent = true;
  find_constant_stores(loop, promises);
  find_marks(loop, promises);
  return promises;
}

}  // namespace pp::compiler::checking
