#include "analysis/regions.hpp"

#include <algorithm>

#include "analysis/liveness.hpp"
#include "analysis/pointers.hpp"

namespace pp::compiler {
namespace {

bool is_marked(const Stmt& stmt) {
  return stmt.kind == StmtKind::For && stmt.marking != Marking::None;
}

bool is_listed(const std::vector<Listed>& list, const Variable& variable) {
  return std::any_of(list.begin(), list.end(),
                     [&](const Listed& listed) { return listed.variable == variable; });
}

void check_private_copies(const Stmt& stmt, const VariableSet& live_after) {
  const Clauses& clauses = stmt.clauses;
  if (clauses.privates.empty() && clauses.first_privates.empty()) {
    return;
  }
  const std::string construct = stmt.kind == StmtKind::For ? "loop" : "region";
  const VariableSet assigned = assigned_variables(stmt);
  const VariableSet used = used_variables(stmt);
  for (const auto* list : {&clauses.privates, &clauses.first_privates}) {
    for (const auto& [variable, position] : *list) {
      const std::string& name = variable->name;
      if (assigned.contains(variable) && live_after.contains(variable) &&
          !is_listed(clauses.last_privates, variable)) {
        throw SourceError(position,
                          cat('\'', name, "' is private but is read after the ", construct,
                              ", where serial C would see the value set inside; use ",
                              stmt.kind == StmtKind::For ? cat("lastprivate(", name, "), or ") : "",
                              "another variable"));
      }
      if (list == &clauses.privates && used.contains(variable) && !assigned.contains(variable)) {
        throw SourceError(position,
                          cat('\'', name, "' is private but the ", construct,
                              " reads it without setting it; use firstprivate(", name, ')'));
      }
    }
  }
}

// An update such as `p *= 0` has been folded to this by now.
bool absorbs(const ReductionClause& clause, const Stmt& stmt) {
  if (stmt.kind != StmtKind::Assign || stmt.variable != clause.variable) {
    return false;
  }
  const bool is_or = clause.op == ReduceOp::Or;
  return (is_or || clause.op == ReduceOp::And || clause.op == ReduceOp::Multiply) &&
         is_constant(cast(Type::Bool, stmt.value), is_or ? 1 : 0);
}

// A team would combine each thread's last value, where serial C leaves the last iteration's.
void check_reductions(const Stmt& loop, const VariableSet& live_after) {
  if (loop.marking != Marking::Parallel || loop.clauses.reductions.empty()) {
    return;
  }
  VariableSet results;
  for (const ReductionClause& clause : loop.clauses.reductions) {
    if (!clause.variable->is_pointer && live_after.contains(clause.variable) &&
        !any_stmt(loop, [&](const Stmt& stmt) { return absorbs(clause, stmt); })) {
      results.insert(clause.variable);
    }
  }
  const VariableSet carried = live_before(loop.body, results);
  for (const ReductionClause& clause : loop.clauses.reductions) {
    if (results.contains(clause.variable) && !carried.contains(clause.variable)) {
      const std::string& name = clause.variable->name;
      throw SourceError(
          clause.position,
          cat('\'', name, "' is listed as a reduction, but every iteration overwrites ",
              "it, so serial C would keep only the last value; update it with the ",
              "clause's operator, or use lastprivate(", name, ')'));
    }
  }
}

// A search that sets its private index under a condition seems to read the one from before the
// construct, as in an earlier time step. These assignments show that it has a new one.
Block begin_private_lifetimes(const Stmt& stmt) {
  Block block;
  if (stmt.clauses.privates.empty()) {
    return block;
  }
  const VariableSet exposed = exposed_variables(stmt.body);
  const VariableSet assigned = assigned_variables(stmt);
  for (const auto& [variable, position] : stmt.clauses.privates) {
    if (!variable->is_pointer && exposed.contains(variable) && assigned.contains(variable)) {
      block.push_back(begin_lifetime(variable, position));
    }
  }
  return block;
}

class Dissolver {
 public:
  void visit(Block& block) {
    for (Stmt& stmt : block) {
      if (stmt.kind == StmtKind::Region) {
        const Dissolver outside = *this;
        inherit(clauses_, stmt.clauses);
        in_region_ = true;
        visit(stmt.body);
        *this = outside;
      } else if (is_marked(stmt)) {
        for_each_stmt(stmt, refuse_critical);
        inherit(stmt.clauses, clauses_);
        if (in_region_) {
          loops_.push_back(&stmt);
        }
      } else if (stmt.kind == StmtKind::Critical || stmt.kind == StmtKind::Atomic) {
        if (!imply_reductions(stmt)) {
          refuse_critical(stmt);
        }
      } else if (stmt.kind == StmtKind::Assign && in_region_) {
        sources_[stmt.variable].insert(with_sources(stmt));
        if (std::ranges::count(clauses_.reductions, stmt.variable, &ReductionClause::variable) >
            0) {
          imply_reductions(stmt);
        }
      } else {
        visit(stmt.body);
        visit(stmt.otherwise);
      }
    }
  }

 private:
  static void refuse_critical(const Stmt& stmt) {
    if (stmt.kind == StmtKind::Critical) {
      throw SourceError(stmt.position,
                        "'critical' is not supported, except to merge a private accumulator after "
                        "its loop; use a reduction clause or 'atomic'");
    }
  }

  static void inherit(Clauses& to, const Clauses& from) {
    to.reductions.insert(to.reductions.end(), from.reductions.begin(), from.reductions.end());
    to.privates.insert(to.privates.end(), from.privates.begin(), from.privates.end());
  }

  // What the statement reads, and what the region computed that from, as by a helper's `return`.
  VariableSet with_sources(const Stmt& stmt) const {
    VariableSet variables = used_variables(stmt);
    for (const Variable& variable : used_variables(stmt)) {
      if (const auto found = sources_.find(variable); found != sources_.end()) {
        variables.insert(found->second);
      }
    }
    return variables;
  }

  bool imply_reductions(const Stmt& merge) {
    const VariableSet merged = with_sources(merge);
    bool found = false;
    for (Stmt* loop : loops_) {
      for (const Variable& variable : assigned_variables(*loop)) {
        if (merged.contains(variable)) {
          loop->clauses.reductions.push_back(
              {.variable = variable, .position = merge.position, .is_implied = true});
          found = true;
        }
      }
      // A thread's own array is a reduction already, or else its loop keeps the serial order.
      for (const Variable& array : written_pointers(loop->body)) {
        found = found || (merged.contains(array) && is_listed(loop->clauses.first_privates, array));
      }
    }
    return found;
  }

  bool in_region_ = false;
  Clauses clauses_;
  std::vector<Stmt*> loops_;  // the region's, so far
  std::unordered_map<Variable, VariableSet> sources_;
};

void flatten(Block& block) {
  Block flat;
  for (Stmt& stmt : block) {
    flatten(stmt.body);
    flatten(stmt.otherwise);
    if (stmt.kind == StmtKind::Region || stmt.kind == StmtKind::Critical) {
      append(flat, std::move(stmt.body));
    } else {
      flat.push_back(std::move(stmt));
    }
  }
  block = std::move(flat);
}

}  // namespace

void check_private_scalars(const Function& function) {
  VariableSet returned;
  if (function.result) {
    returned.insert(function.result);
  }
  bool has_searches = false;
  for_each_stmt(function.body, [&](const Stmt& stmt) {
    has_searches = has_searches || !begin_private_lifetimes(stmt).empty();
  });
  Block fresh = has_searches ? function.body : Block();
  replace_stmts(fresh, [](const Stmt& stmt) {
    Block block = begin_private_lifetimes(stmt);
    block.push_back(stmt);
    return block;
  });
  const Block& body = has_searches ? fresh : function.body;
  for_each_live_after(body, returned, [&](const Stmt& stmt, const VariableSet& live) {
    check_private_copies(stmt, live);
    check_reductions(stmt, live);
  });
}

void dissolve_regions(Function& function) {
  Dissolver().visit(function.body);
  flatten(function.body);
}

}  // namespace pp::compiler
