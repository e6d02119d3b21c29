#include "analysis/early_outs.hpp"

#include <algorithm>

#include "analysis/liveness.hpp"
#include "analysis/regions.hpp"
#include "ir/build.hpp"

namespace pp::compiler {
namespace {

using Flags = std::unordered_map<const Stmt*, std::vector<Variable>>;

bool sets(const Stmt& stmt, const Variable& variable) {
  return stmt.kind == StmtKind::Assign && stmt.variable == variable;
}

// The variables that the loop only sets to one constant, and reads from earlier iterations.
std::vector<Variable> find_candidates(const Stmt& loop) {
  Substitution values;  // null where there are several
  for_each_stmt(loop.body, [&](const Stmt& stmt) {
    if (stmt.variable) {
      const bool is_fixed = stmt.kind == StmtKind::Assign && is_constant(stmt.value);
      Expr& value = values.try_emplace(stmt.variable, stmt.value).first->second;
      value = is_fixed && value && same(value, stmt.value) ? value : nullptr;
    }
  });
  std::vector<Variable> candidates;
  for (const Variable& variable : exposed_variables(loop.body)) {
    if (!variable->is_pointer && values[variable] &&
        std::ranges::count(loop.clauses.privates, variable, &Listed::variable) == 0) {
      candidates.push_back(variable);
    }
  }
  return candidates;
}

// A loop that the flag ends is never dead, and rightly: it may wait for another iteration.
bool decides_only_itself(const Variable& flag, const Stmt& loop, const VariableSet& live_after) {
  Block rest = {loop};
  replace_stmts(rest, [&](const Stmt& stmt) { return sets(stmt, flag) ? Block{} : Block{stmt}; });
  remove_dead_code(rest, live_after);
  return !used_variables(rest).contains(flag);
}

// An iteration still sees its own assignments, which may guard its later loads.
void detach(Stmt& loop, const Variable& flag, const Variable& initial) {
  const auto uses_flag = [&](const Stmt& stmt) {
    return used_variables(stmt).contains(flag) || assigned_variables(stmt).contains(flag);
  };
  const auto user = std::ranges::find_if(loop.body, uses_flag);
  if (std::ranges::count_if(loop.body, uses_flag) == 1 && is_independent(*user) &&
      !mentions(user->end, flag)) {
    return detach(*user, flag, initial);
  }
  const Variable own = make_variable(flag->name, flag->type, flag->position);
  loop.body = substitute(std::move(loop.body), {{flag, read(own)}});
  replace_stmts(loop.body, [&](const Stmt& stmt) {
    return sets(stmt, flag) ? Block{assign(own, stmt.value, stmt.position), stmt} : Block{stmt};
  });
  loop.body.insert(loop.body.begin(), assign(own, read(initial), loop.position));
}

void list_candidates(const Block& block, Flags& flags) {
  for (const Stmt& stmt : block) {
    if (!is_independent(stmt)) {
      list_candidates(stmt.body, flags);
      list_candidates(stmt.otherwise, flags);
    } else if (std::vector<Variable> candidates = find_candidates(stmt); !candidates.empty()) {
      flags[&stmt] = std::move(candidates);
    }
  }
}

void detach_all(Block& block, const Flags& flags) {
  Block done;
  for (Stmt& stmt : block) {
    if (const auto found = flags.find(&stmt); found != flags.end()) {
      for (const Variable& flag : found->second) {
        const Variable initial = make_variable(flag->name, flag->type, flag->position);
        done.push_back(assign(initial, read(flag), stmt.position));
        detach(stmt, flag, initial);
      }
    } else if (!is_independent(stmt)) {
      detach_all(stmt.body, flags);
      detach_all(stmt.otherwise, flags);
    }
    done.push_back(std::move(stmt));
  }
  block = std::move(done);
}

}  // namespace

void detach_early_outs(Function& function) {
  Flags flags;
  list_candidates(function.body, flags);
  if (flags.empty()) {
    return;
  }
  const auto sift = [&](const Stmt& stmt, const VariableSet& live) {
    if (const auto found = flags.find(&stmt); found != flags.end()) {
      std::erase_if(found->second,
                    [&](const Variable& flag) { return !decides_only_itself(flag, stmt, live); });
    }
  };
  for_each_live_after(function.body, live_at_end(function), sift);
  detach_all(function.body, flags);
}

}  // namespace pp::compiler
