#include "analysis/promote.hpp"

#include <algorithm>

#include "ir/build.hpp"

namespace pp::compiler {
namespace {

bool is_store_to(const Stmt& stmt, const Stmt& element) {
  return stmt.kind == StmtKind::Store && stmt.variable == element.variable &&
         same(stmt.index, element.index);
}

bool is_load_of(const Expr& node, const Stmt& element) {
  return node->op == Op::Load && node->variable == element.variable &&
         same(node->operands[0], element.index);
}

struct Promoter {
  const MayAlias& may_alias;
  const VariableSet& constant_arrays;

  void visit(Block& block) const {
    Block done;
    for (Stmt& stmt : block) {
      Block after;
      if (stmt.kind == StmtKind::For) {
        // An element must be the only one of its array that the loop uses.
        std::vector<Stmt> stores;
        VariableSet arrays;
        for_each_stmt(stmt.body, [&](const Stmt& inner) {
          if (inner.kind == StmtKind::Store && arrays.insert(inner.variable)) {
            stores.push_back(inner);
          }
        });
        for (const Stmt& element : stores) {
          promote(element, done, stmt, after);
        }
      }
      visit(stmt.body);
      visit(stmt.otherwise);
      done.push_back(std::move(stmt));
      append(done, std::move(after));
    }
    block = std::move(done);
  }

  bool is_stable(const Expr& expr, const VariableSet& assigned) const {
    return !mentions(expr, assigned) && !any_node(expr, [&](const Expr& node) {
      return node->op == Op::Load && !constant_arrays.contains(node->variable);
    });
  }

  // Whether the loop uses the element, and nothing else that might be it.
  bool is_alone(const Stmt& element, const Stmt& loop) const {
    bool is_used = false;
    bool alone = true;
    for_each_stmt(loop, [&](const Stmt& stmt) {
      is_used = is_used || is_store_to(stmt, element);
      if (accesses_memory(stmt) && may_alias(stmt.variable, element.variable)) {
        alone = alone && is_store_to(stmt, element);
      }
    });
    for_each_node(loop, [&](const Expr& node) {
      if (node->op == Op::Load && may_alias(node->variable, element.variable)) {
        alone = alone && is_load_of(node, element);
      }
    });
    return is_used && alone;
  }

  // The store that gives the element its value just before the loop.
  Stmt* find_start(const Stmt& element, Block& before) const {
    for (auto stmt = before.rbegin(); stmt != before.rend(); ++stmt) {
      if (is_store_to(*stmt, element)) {
        return &*stmt;
      }
      const bool interferes = std::ranges::any_of(used_variables(*stmt), [&](const Variable& used) {
        return used->is_pointer && may_alias(used, element.variable);
      });
      if (interferes || (stmt->kind != StmtKind::Assign && stmt->kind != StmtKind::Store) ||
          mentions(element.index, assigned_variables(*stmt))) {
        break;
      }
    }
    return nullptr;
  }

  // When the loop surely stores the element, and otherwise does not use it. Null if that depends on
  // more than the counts of loops.
  Expr find_condition(const Stmt& element, const Stmt& loop, const VariableSet& assigned) const {
    if (loop.kind != StmtKind::For || breaks_out(loop.body) || !is_stable(loop.end, assigned)) {
      return nullptr;
    }
    Expr runs = less(loop.begin, loop.end);
    if (std::ranges::any_of(loop.body, [&](const Stmt& s) { return is_store_to(s, element); })) {
      return runs;
    }
    const auto uses = [&](const Stmt& s) { return used_variables(s).contains(element.variable); };
    if (std::ranges::count_if(loop.body, uses) != 1) {
      return nullptr;
    }
    const Expr inner = find_condition(element, *std::ranges::find_if(loop.body, uses), assigned);
    return inner ? both(runs, inner) : nullptr;
  }

  void promote(const Stmt& element, Block& before, Stmt& loop, Block& after) const {
    const VariableSet assigned = assigned_variables(loop);
    if (assigned.contains(element.variable) || !is_stable(element.index, assigned) ||
        !is_stable(loop.end, assigned) || !is_alone(element, loop)) {
      return;
    }
    const Variable& array = element.variable;
    const Variable held = make_variable(array->name, array->type, element.position);
    const Stmt write_back = store(array, element.index, read(held), element.position);
    if (Stmt* start = find_start(element, before)) {
      *start = assign(held, start->value, start->position);
      after.push_back(write_back);
    } else if (const Expr runs = find_condition(element, loop, assigned)) {
      // A loop with no trips must not touch the element, which may not exist.
      before.push_back(assign(held, select(runs, load(array, element.index, element.position),
                                           integer(0, array->type))));
      append_if(after, runs, {write_back});
    } else {
      return;
    }
    // A clause that frees the order of an array's updates frees that of its element's.
    const bool is_declared = std::ranges::any_of(loop.clauses.reductions, [&](const auto& clause) {
      return clause.variable == array && clause.is_implied;
    });
    const auto declare = [&](Stmt& stmt) {
      if (is_declared && stmt.kind == StmtKind::For) {
        stmt.clauses.reductions.push_back({.variable = held, .is_implied = true});
      }
    };
    declare(loop);
    edit_each_stmt(loop.body, [&](Stmt& stmt) {
      declare(stmt);
      if (is_store_to(stmt, element)) {
        stmt = assign(held, stmt.value, stmt.position);
      }
    });
    rewrite(loop.body,
            [&](const Expr& node) { return is_load_of(node, element) ? read(held) : node; });
  }
};

}  // namespace

void promote_elements(Block& block, const MayAlias& may_alias, const VariableSet& constant_arrays) {
  Promoter{may_alias, constant_arrays}.visit(block);
}

}  // namespace pp::compiler
