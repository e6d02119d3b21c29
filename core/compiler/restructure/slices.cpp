#include "restructure/slices.hpp"

#include <algorithm>
#include <utility>

#include "analysis/liveness.hpp"
#include "ir/build.hpp"

namespace pp::compiler {
namespace {

bool is_effect(const Stmt& stmt, const VariableSet& accumulated) {
  return accesses_memory(stmt) ||
         (stmt.kind == StmtKind::Assign && accumulated.contains(stmt.variable));
}

bool updates_by_column(const Nest& nest, const Stmt& stmt) {
  if (stmt.kind != StmtKind::Atomic || !nest.accesses[stmt.site].is_commutative) {
    return false;
  }
  return !mentions(stmt.index, nest.loops[0].counter) && !nest.depends_on_data(stmt.index) &&
         !nest.depends_on_inputs_only(stmt.index);
}

// Gives whether the statement has an effect or sets one of the `needed`, to which it adds its
// reads.
bool find_needs(const Stmt& stmt, VariableSet& needed) {
  bool is_needed = stmt.kind == StmtKind::Assign ? needed.contains(stmt.variable)
                                                 : !is_loop(stmt) && stmt.kind != StmtKind::If;
  for (const Block* block : {&stmt.body, &stmt.otherwise}) {
    for (const Stmt& inner : *block) {
      is_needed = find_needs(inner, needed) || is_needed;
    }
  }
  for_each_operand(stmt, [&](const Expr& operand) {
    for_each_node(operand, [&](const Expr& node) {
      if (is_needed && node->variable) {
        needed.insert(node->variable);
      }
    });
  });
  return is_needed;
}

// Also removes what dead code leaves: the sums that a loop keeps only for its own next trip.
void remove_idle_updates(Block& block, const VariableSet& live_after) {
  for (bool has_changed = true; has_changed;) {
    remove_dead_code(block, live_after);
    std::unordered_set<const Stmt*> idle;
    for_each_live_after(block, live_after, [&](const Stmt& loop, VariableSet needed) {
      if (!is_loop(loop)) {
        return;
      }
      for (size_t known = SIZE_MAX; std::exchange(known, needed.size()) != needed.size();) {
        find_needs(loop, needed);
      }
      for_each_stmt(loop, [&](const Stmt& stmt) {
        if (stmt.kind == StmtKind::Assign && !needed.contains(stmt.variable)) {
          idle.insert(&stmt);
        }
      });
    });
    edit_each_stmt(block, [&](Stmt& stmt) {
      stmt.value = idle.contains(&stmt) ? read(stmt.variable) : stmt.value;
    });
    has_changed = !idle.empty();
  }
}

std::vector<int> sites_of(const Stmt& loop) {
  std::vector<int> sites;
  for_each_node(loop, [&](const Expr& node) {
    if (node->op == Op::Load) {
      sites.push_back(node->site);
    }
  });
  for_each_stmt(loop, [&](const Stmt& stmt) {
    if (accesses_memory(stmt)) {
      sites.push_back(stmt.site);
    }
  });
  return sites;
}

// Every run of the first access is to come before every run of the second. If the two can meet
// only within one trip of each loop around them both, the order of the text decides.
bool add_conditions(const Nest& nest, int earlier, int later, std::set<int>& loops) {
  const Access& first = nest.accesses[earlier];
  const Access& second = nest.accesses[later];
  if ((first.kind == AccessKind::Read && second.kind == AccessKind::Read) ||
      !nest.may_alias(nest.arrays[first.array], nest.arrays[second.array]) ||
      (first.is_commutative && first.array == second.array)) {
    return true;
  }
  const std::vector<int> path = nest.path_to(second.scope);
  for (const int scope : nest.path_to(first.scope)) {
    if (std::ranges::count(path, scope) == 0) {
      break;
    }
    if (nest.scopes[scope].is_repeated) {
      return false;
    }
    if (nest.scopes[scope].loop >= 0) {
      loops.insert(nest.scopes[scope].loop);
    }
  }
  return earlier < later;
}

}  // namespace

std::vector<EffectGroup> group_effects(const Nest& nest) {
  const VariableSet accumulated = nest.accumulated();
  std::vector<EffectGroup> groups;
  int number = 0;
  const Stmt* latest_loop = nullptr;
  const std::function<void(const Block&, const Stmt*)> visit = [&](const Block& block,
                                                                   const Stmt* loop) {
    for (const Stmt& stmt : block) {
      if (is_effect(stmt, accumulated)) {
        const bool is_by_column = updates_by_column(nest, stmt);
        if (loop != latest_loop || groups.back().is_by_column != is_by_column) {
          groups.push_back({.is_by_column = is_by_column});
        }
        groups.back().effects.insert(number++);
        latest_loop = loop;
      }
      visit(stmt.body, is_loop(stmt) ? &stmt : loop);
      visit(stmt.otherwise, loop);
    }
  };
  visit(nest.body, nullptr);
  return groups;
}

Stmt outer_loop_of(const Nest& nest) {
  Block body = nest.body;
  edit_each_stmt(body, [&](Stmt& stmt) {
    if (stmt.kind == StmtKind::For) {
      stmt.promise = nest.loops[stmt.site].promise;
    }
  });
  return std::move(body[0]);
}

Nest nest_around(Nest nest, Stmt outer) {
  const VariableSet assigned = assigned_variables(outer);
  const bool had_accumulators = !nest.accumulators.empty();
  std::erase_if(nest.accumulators,
                [&](const Accumulator& each) { return !assigned.contains(each.variable); });
  if (had_accumulators && nest.accumulators.empty()) {
    nest.finale.clear();
  }
  std::erase_if(nest.tallies, [&](const Tally& tally) {
    return !any_stmt(outer, [&](const Stmt& stmt) {
      return stmt.kind == StmtKind::Atomic && stmt.variable == tally.array;
    });
  });
  Nest made = with_body(std::move(nest), std::move(outer));
  made.divisions.clear();  // the original has been refused for them, if need be
  return made;
}

Stmt slice(const Nest& nest, const Effects& effects) {
  const VariableSet accumulated = nest.accumulated();
  Stmt outer = outer_loop_of(nest);
  int number = 0;
  replace_stmts(outer.body, [&](const Stmt& stmt) {
    return is_effect(stmt, accumulated) && !effects.contains(number++) ? Block() : Block{stmt};
  });
  remove_idle_updates(outer.body, accumulated);
  return outer;
}

std::optional<std::set<int>> find_conditions(const Nest& nest, const std::vector<Effects>& slices) {
  // Another slice could not repeat an atomic to learn its old value.
  if (slices.size() > 1 && std::ranges::any_of(nest.accesses, [](const Access& access) {
        return access.kind == AccessKind::Atomic && !access.is_commutative;
      })) {
    return std::nullopt;
  }
  std::set<int> loops;
  std::vector<int> earlier_sites;
  VariableSet earlier_updates;
  for (const Effects& effects : slices) {
    const Stmt outer = slice(nest, effects);
    const std::vector<int> sites = sites_of(outer);
    for (const int earlier : earlier_sites) {
      if (!std::ranges::all_of(
              sites, [&](int later) { return add_conditions(nest, earlier, later, loops); })) {
        return std::nullopt;
      }
    }
    earlier_sites.insert(earlier_sites.end(), sites.begin(), sites.end());
    // One slice totals each accumulator, and a finale needs all of them, at the very end.
    const VariableSet assigned = assigned_variables(outer);
    for (const Variable& variable : nest.accumulated()) {
      if (assigned.contains(variable) && (!earlier_updates.insert(variable) ||
                                          (!nest.finale.empty() && &effects != &slices.back()))) {
        return std::nullopt;
      }
    }
  }
  return loops;
}

Nest with_temporaries(Nest nest) {
  const VariableSet accumulated = nest.accumulated();
  Stmt outer = outer_loop_of(nest);
  const Expr row = read(outer.variable);
  std::vector<Variable> temporaries;
  VariableSet costly;
  Block body;
  for (Stmt& stmt : outer.body) {
    const bool tallies =
        is_loop(stmt) && any_stmt(stmt, [&](const Stmt& inner) {
          return inner.kind == StmtKind::Atomic && nest.accesses[inner.site].is_commutative;
        });
    bool uses_costly = false;
    for (const Variable& variable : exposed_variables({stmt})) {
      if (costly.contains(variable) && tallies) {
        temporaries.push_back(make_pointer(variable->name, variable->type, stmt.position));
        body.push_back(store(temporaries.back(), row, read(variable), stmt.position));
        body.push_back(assign(variable, load(temporaries.back(), row, stmt.position)));
        costly.erase(variable);
      }
      uses_costly = uses_costly || costly.contains(variable);
    }
    for (const Variable& variable : assigned_variables(stmt)) {
      if ((uses_costly || holds_loop(stmt)) && !accumulated.contains(variable)) {
        costly.insert(variable);
      }
    }
    body.push_back(std::move(stmt));
  }
  if (temporaries.empty()) {
    return nest;
  }
  outer.body = std::move(body);
  int binding = nest.results_binding;
  nest.results_binding += static_cast<int>(temporaries.size());
  for (Array& array : nest.arrays) {
    array.binding = array.binding == binding ? nest.results_binding : array.binding;
  }
  for (const Variable& temporary : temporaries) {
    nest.arrays.push_back({temporary, binding++});
  }
  return with_body(std::move(nest), std::move(outer));
}

}  // namespace pp::compiler
