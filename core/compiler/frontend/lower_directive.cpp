// What directives mean for the loops and regions under them.
#include "frontend/lowering.hpp"

namespace pp::compiler::frontend {
namespace {

bool is_for(const Statement& statement) {
  return statement.kind == StatementKind::For && statement.text == "for";
}

bool is_loop_directive(const Statement& statement) {
  return statement.kind == StatementKind::Directive &&
         statement.directive->construct == Construct::Loop;
}

// The `for` loops that `statement` runs unconditionally, without those inside them.
void find_loops(const Statement& statement, std::vector<const Statement*>& loops) {
  if (is_for(statement)) {
    loops.push_back(&statement);
  } else if (is_loop_directive(statement)) {
    find_loops(*statement.body, loops);
  } else if (statement.kind == StatementKind::Compound) {
    for (const Statement* child : statement.children) {
      find_loops(*child, loops);
    }
  }
}

void add_once(std::vector<Listed>& list, const Listed& listed) {
  if (std::ranges::find(list, listed.variable, &Listed::variable) == list.end()) {
    list.push_back(listed);
  }
}

void add_reduction(Clauses& clauses, ReduceOp op, const Listed& listed) {
  const std::string& name = listed.variable->name;
  const bool is_bitwise = op == ReduceOp::BitAnd || op == ReduceOp::BitOr || op == ReduceOp::BitXor;
  if (is_bitwise && is_float(listed.variable->type)) {
    throw SourceError(listed.position,
                      cat("a bitwise reduction needs an integer, and '", name, "' is not one"));
  }
  const auto known =
      std::ranges::find(clauses.reductions, listed.variable, &ReductionClause::variable);
  if (known == clauses.reductions.end()) {
    clauses.reductions.push_back({op, listed.variable, listed.position});
  } else if (known->op != op) {
    throw SourceError(listed.position, cat('\'', name, "' is in two different reductions"));
  }
}

}  // namespace

void Lowering::lower_directive(const Statement& statement) {
  const Directive& directive = *statement.directive;
  const AccRegion outer_region = acc_region_;
  const Team outer_team = team_;
  const bool was_in_team = frame().in_team;
  switch (directive.construct) {
  case Construct::Standalone:
  case Construct::Transparent:
    if (statement.body != nullptr) {
      lower(*statement.body);
    }
    break;
  case Construct::Atomic:
    lower_atomic(directive, *statement.body);
    break;
  case Construct::Loop:
    lower_loop_directive(statement);
    break;
  case Construct::Region:
  case Construct::Critical: {
    const bool is_region = directive.construct == Construct::Region;
    Stmt stmt = simple_stmt(is_region ? StmtKind::Region : StmtKind::Critical, directive.position);
    LoopPlan plan;
    add_clauses(directive, plan);
    stmt.clauses = std::move(plan.clauses);
    enter_region(directive);
    stmt.body = lower_enclosed(*statement.body, {.barrier = cat('\'', directive.name, '\'')});
    emit(std::move(stmt));
    break;
  }
  }
  acc_region_ = outer_region;
  team_ = outer_team;
  frame().in_team = was_in_team;
}

void Lowering::enter_region(const Directive& directive) {
  size_team(directive);
  if (!directive.has_word("acc")) {
    frame().in_team |= directive.has_word("parallel") || directive.has_word("teams");
  } else if (directive.has_word("parallel")) {
    acc_region_ = AccRegion::Parallel;
  } else if (directive.has_word("kernels")) {
    acc_region_ = AccRegion::Kernels;
  } else if (directive.has_word("serial")) {
    acc_region_ = AccRegion::Serial;
  }
}

Marking Lowering::marking_of(const Directive& directive) const {
  if (directive.has_word("omp")) {
    if (directive.has_word("for") || directive.has_word("loop") ||
        directive.has_word("distribute")) {
      return Marking::Parallel;
    }
    return directive.find("safelen") != nullptr ? Marking::Auto : Marking::Simd;
  }
  if (acc_region_ == AccRegion::Serial || directive.find("seq") != nullptr) {
    return Marking::None;
  }
  const bool is_promised =
      acc_region_ != AccRegion::Kernels || directive.find("independent") != nullptr;
  return is_promised && directive.find("auto") == nullptr ? Marking::Parallel : Marking::Auto;
}

int64_t Lowering::loops_covered(const Directive& directive) {
  int64_t count = 1;
  for (const Clause& clause : directive.clauses) {
    int64_t covered = clause.count;
    if (clause.name == "collapse") {
      covered = integer_constant(*clause.argument, "the argument of 'collapse'")->value.i;
      if (covered < 1) {
        throw SourceError(clause.position, "the argument of 'collapse' must be at least 1");
      }
    }
    count = std::max(count, covered);
  }
  return count;
}

// Leaves plans for the loops that the directive covers. Directives stacked on a loop add up.
void Lowering::lower_loop_directive(const Statement& statement) {
  const Directive& directive = *statement.directive;
  enter_region(directive);
  const bool is_called = frames_.size() > 2;
  if (is_called && !frame().in_team &&
      (directive.has_word("for") || directive.has_word("distribute"))) {
    throw SourceError(directive.position,
                      cat("an orphaned '", directive.name,
                          "' in a called function is not "
                          "supported; write 'omp parallel for', and call it outside any region"));
  }
  const Statement* loop = statement.body;
  while (loop->kind == StatementKind::Directive && loop->body != nullptr &&
         loop->directive->construct != Construct::Atomic) {
    loop = loop->body;
  }
  if (!is_for(*loop)) {
    throw SourceError(directive.position,
                      cat('\'', directive.name, "' must be followed by a 'for' loop"));
  }
  add_clauses(directive, plans_[loop]);
  const int64_t count = loops_covered(directive);
  const Expr promise = promise_of(directive);
  const Marking marking =
      std::min(marking_of(directive), is_constant(promise, 0) ? Marking::Auto : Marking::Parallel);
  for (int64_t level = 1;; level++) {
    if (LoopPlan& plan = plans_[loop]; marking > plan.marking) {
      plan.marking = marking;
      plan.promise = marking == Marking::Auto || is_constant(promise) ? nullptr : promise;
    }
    if (level == count) {
      break;
    }
    std::vector<const Statement*> inner;
    find_loops(*loop->body, inner);
    if (inner.size() != 1) {
      const Clause* tile = directive.find("tile");
      const Clause& clause = tile != nullptr ? *tile : *directive.find("collapse");
      throw SourceError(clause.position, cat('\'', clause.name, "' covers ", count,
                                             " loops, but the nest has only ", level));
    }
    loop = inner[0];
  }
  lower(*statement.body);
}

// Null for what is never assigned, and so needs no clause.
Variable Lowering::listed_variable(const Clause& clause, const ClauseItem& item) {
  const Symbol& symbol = look_up(item.name, item.position);
  const Value& value = symbol.value;
  if (symbol.is_type || (item.is_section && !value.type.is_pointer())) {
    throw SourceError(item.position, cat('\'', item.name, "' in '", clause.name, "' is not ",
                                         symbol.is_type ? "a variable" : "an array"));
  }
  if (clause.name == "reduction") {
    return value.is_lvalue || value.type.is_pointer() ? value.expr->variable : nullptr;
  }
  const bool is_storage = value.type.is_pointer() && symbol.is_parameter &&
                          clause.name == "private" &&
                          !frame().function->assigned_names.contains(item.name);
  if (item.is_section || is_storage) {
    throw SourceError(item.position,
                      cat('\'', clause.name, "' of the array '", item.name,
                          "' is not supported; give each iteration its own part of the array"));
  }
  return value.is_lvalue ? value.expr->variable : nullptr;
}

void Lowering::add_clauses(const Directive& directive, LoopPlan& plan) {
  for (const Clause& clause : directive.clauses) {
    for (const ClauseItem& item : clause.items) {
      charge(1, item.position);
      const Listed listed{listed_variable(clause, item), item.position};
      if (!listed.variable) {
        continue;
      }
      if (clause.name == "reduction") {
        add_reduction(plan.clauses, clause.op, listed);
      } else {
        add_once(clause.name == "private"        ? plan.clauses.privates
                 : clause.name == "firstprivate" ? plan.clauses.first_privates
                 : clause.name == "lastprivate"  ? plan.clauses.last_privates
                                                 : plan.linear,
                 listed);
      }
    }
  }
}

}  // namespace pp::compiler::frontend
