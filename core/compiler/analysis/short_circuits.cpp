#include "analysis/short_circuits.hpp"

#include <algorithm>
#include <utility>

#include "analysis/liveness.hpp"
#include "analysis/pointers.hpp"
#include "analysis/reductions.hpp"
#include "analysis/regions.hpp"

namespace pp::compiler {
namespace {

// Of `if (t) { ...; t = x; }` or `if (!t) { ...; t = x; }`, gives t.
Variable tested_result(const Stmt& stmt) {
  if (stmt.kind != StmtKind::If || stmt.body.empty() || !stmt.otherwise.empty()) {
    return nullptr;
  }
  const Expr& test = stmt.value->op == Op::Not ? stmt.value->operands[0] : stmt.value;
  const Stmt& last = stmt.body.back();
  return last.kind == StmtKind::Assign && is_read_of(test, last.variable) ? last.variable : nullptr;
}

bool has_other_effects(const Stmt& branch, const VariableSet& live_after) {
  const VariableSet declared = declared_arrays(branch);
  const auto outlives = [&](const Variable& variable) {
    return variable != tested_result(branch) && live_after.contains(variable);
  };
  return breaks_out(branch.body) || std::ranges::any_of(assigned_variables(branch), outlives) ||
         any_stmt(branch, [&](const Stmt& stmt) {
           return is_request(stmt) || (writes_memory(stmt) && !declared.contains(stmt.variable));
         });
}

// Those that only such branches test, and that are dead once their value has been passed on.
VariableSet find_temporaries(const Block& body, const VariableSet& live_after) {
  VariableSet temporaries;
  for_each_stmt(body, [&](const Stmt& stmt) {
    if (const Variable result = tested_result(stmt); result && result->type == Type::Bool) {
      temporaries.insert(result);
    }
  });
  const auto sift = [&](const Stmt& stmt, const VariableSet& live) {
    if (const Variable result = tested_result(stmt); result && has_other_effects(stmt, live)) {
      temporaries.erase(result);
    } else if (stmt.kind == StmtKind::Assign) {
      for_each_node(stmt.value, [&](const Expr& node) {
        if (node->variable != stmt.variable && live.contains(node->variable)) {
          temporaries.erase(node->variable);
        }
      });
    }
  };
  for_each_live_after(body, live_after, sift);
  return temporaries;
}

bool uses(const Stmt& stmt, const Variable& variable) {
  return used_variables(stmt).contains(variable);
}

// For one accumulator of one loop.
class Exposer {
 public:
  Exposer(const ReductionClause& clause, const VariableSet& temporaries)
      : total_(clause.variable),
        own_(make_variable(total_->name, total_->type, total_->position)),
        combine_(clause.op == ReduceOp::And ? Combine::And : Combine::Or),
        temporaries_(temporaries) {}

  void run(Stmt& loop) {
    const auto uses_total = [&](const Stmt& stmt) { return uses(stmt, total_); };
    const auto user = std::ranges::find_if(loop.body, uses_total);
    if (std::ranges::count_if(loop.body, uses_total) == 1 && is_independent(*user)) {
      run(*user);
    } else if (Block body = loop.body; convert(body) && has_branch_) {
      body.insert(body.begin(), assign(own_, identity(combine_, own_->type), loop.position));
      loop.body = std::move(body);
    }
  }

 private:
  // Fails if the accumulator has any use but updates.
  bool convert(Block& block) {
    Block done;
    Variable latest = total_;  // holds it, combined with an update's terms so far
    for (Stmt& stmt : block) {
      if (extends(stmt, latest)) {
        latest = stmt.variable;
      } else if (latest != total_) {
        if (tested_result(stmt) != latest || !skips_terms(stmt)) {
          return false;
        }
        has_branch_ = true;
      } else {
        bool is_read = stmt.variable == total_;
        for_each_operand(stmt, [&](const Expr& e) { is_read = is_read || mentions(e, total_); });
        if (is_read || !convert(stmt.body) || !convert(stmt.otherwise)) {
          return false;
        }
        done.push_back(std::move(stmt));
        continue;
      }
      append(done, rename({stmt}, {{total_, own_}}));
      if (latest == total_) {
        done.push_back(assign(total_, combined(combine_, read(total_), read(own_)), stmt.position));
      }
    }
    block = std::move(done);
    return latest == total_;
  }

  bool extends(const Stmt& stmt, const Variable& latest) const {
    if (stmt.kind != StmtKind::Assign ||
        (stmt.variable != total_ && !temporaries_.contains(stmt.variable)) ||
        (latest != total_ && mentions(stmt.value, total_))) {
      return false;
    }
    Expr value = stmt.value;
    while (value->op == Op::Cast && latest->type == Type::Bool) {
      value = value->operands[0];
    }
    const std::optional<Update> update = recognise_update(assign(latest, value), latest);
    return update ? update->combine == combine_ || update->only_tests
                  : latest->type == Type::Bool && is_read_of(value, latest);
  }

  bool skips_terms(const Stmt& branch) const {
    return (branch.value->op == Op::Not) == (combine_ == Combine::Or) && !uses(branch, total_);
  }

  Variable total_;
  Variable own_;
  Combine combine_;
  const VariableSet& temporaries_;
  bool has_branch_ = false;
};

bool is_logical(const ReductionClause& clause) {
  return (clause.op == ReduceOp::And || clause.op == ReduceOp::Or) && !clause.variable->is_pointer;
}

// `listed` are the logical reductions of the regions around.
void expose(Block& block, const std::vector<ReductionClause>& listed, const Function& function,
            std::optional<VariableSet>& temporaries) {
  for (Stmt& stmt : block) {
    std::vector<ReductionClause> clauses = listed;
    std::ranges::copy_if(stmt.clauses.reductions, std::back_inserter(clauses), is_logical);
    if (!clauses.empty() && is_independent(stmt)) {
      if (!temporaries) {
        temporaries = find_temporaries(function.body, live_at_end(function));
      }
      for (const ReductionClause& clause : std::exchange(clauses, {})) {
        Exposer(clause, *temporaries).run(stmt);
      }
    }
    expose(stmt.body, clauses, function, temporaries);
    expose(stmt.otherwise, clauses, function, temporaries);
  }
}

}  // namespace

void expose_short_circuits(Function& function) {
  std::optional<VariableSet> temporaries;  // Few functions need them.
  expose(function.body, {}, function, temporaries);
}

void expose_short_circuits(Stmt& loop, const VariableSet& live_after) {
  const VariableSet temporaries = find_temporaries({loop}, live_after);
  for (const ReductionClause& clause : loop.clauses.reductions) {
    if (is_logical(clause)) {
      Exposer(clause, temporaries).run(loop);
    }
  }
}

}  // namespace pp::compiler
