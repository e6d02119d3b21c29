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

}  // namespace

void Lowering::lower_directive(const Statement& statement) {
  const Directive& directive = *statement.directive;
  const Surroundings outside = around_;
  // A `single` with copies of its own is a region for the rules about those.
  const bool has_copies =
      directive.name == "omp single" &&
      (directive.find("private") != nullptr || directive.find("firstprivate") != nullptr);
  const Construct construct = has_copies ? Construct::Region : directive.construct;
  switch (construct) {
  case Construct::Standalone:
  case Construct::Transparent:
    if (directive.name == "omp scan") {
      lower_scan(statement);
    }
    if (statement.body != nullptr) {
      lower(*statement.body);
    }
    break;
  case Construct::Atomic:
    note_merge();
    lower_atomic(directive, *statement.body);
    break;
  case Construct::Loop:
    lower_loop_directive(statement);
    break;
  case Construct::Region:
  case Construct::Critical: {
    const bool is_region = construct == Construct::Region;
    Stmt stmt = simple_stmt(is_region ? StmtKind::Region : StmtKind::Critical, directive.position);
    LoopPlan plan;
    if (!is_region) {
      note_merge();
    }
    enter_region(directive);
    add_clauses(directive, plan);
    stmt.body = lower_with_private_copies(*statement.body,
                                          {.barrier = cat('\'', directive.name, '\'')}, plan);
    stmt.clauses = std::move(plan.clauses);
    emit(std::move(stmt));
    break;
  }
  }
  around_ = outside;
}

// A merge after an orphaned loop makes a reduction, which analysis looks for only in a Region.
void Lowering::note_merge() {
  for (Frame& caller : frames_) {
    caller.merges_after_it |=
        caller.has_orphaned_loop && !around_.in_region && parallel_loops_ == 0;
  }
}

void Lowering::enter_region(const Directive& directive) {
  size_team(directive);
  const auto has_any = [&](std::initializer_list<std::string_view> words) {
    return std::ranges::any_of(words, [&](auto word) { return directive.has_word(word); });
  };
  if (has_any({"parallel", "teams", "target", "kernels", "serial"})) {
    around_.in_region = true;
    around_.owner = thread_storage_.new_team();
  }
  if (directive.has_word("acc")) {
    around_.acc_region = directive.has_word("parallel")  ? AccRegion::Parallel
                         : directive.has_word("kernels") ? AccRegion::Kernels
                         : directive.has_word("serial")  ? AccRegion::Serial
                                                         : around_.acc_region;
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
  if (around_.acc_region == AccRegion::Serial || directive.find("seq") != nullptr) {
    return Marking::None;
  }
  const bool is_promised =
      around_.acc_region != AccRegion::Kernels || directive.find("independent") != nullptr;
  return is_promised && directive.find("auto") == nullptr ? Marking::Parallel : Marking::Auto;
}

int64_t Lowering::loops_covered(const Directive& directive) {
  int64_t count = 1;
  for (const Clause& clause : directive.clauses) {
    int64_t covered = clause.count;
    if (clause.name == "collapse") {
      covered = integer_constant(*clause.argument, "the argument of 'collapse'")->value.i;
      if (covered < 1) {
        throw SourceError(clause.position,
                          "the argument of 'collapse' must be at least 1; remove the clause");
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
  frame().has_orphaned_loop |= !around_.in_region;
  const bool is_within_gang =
      directive.find("gang") == nullptr &&
      (directive.find("worker") != nullptr || directive.find("vector") != nullptr);
  if (is_within_gang || directive.name == "omp simd" || around_.owner == ThreadStorage::kNobody) {
    around_.owner = thread_storage_.new_team();  // Its members share all that there is so far.
  }
  const Statement* loop = statement.body;
  while (loop->kind == StatementKind::Directive && loop->body != nullptr &&
         loop->directive->construct != Construct::Atomic) {
    loop = loop->body;
  }
  if (!is_for(*loop)) {
    throw SourceError(
        directive.position,
        cat('\'', directive.name, "' must be followed by a 'for' loop; put it right before one"));
  }
  add_clauses(directive, plans_[loop]);
  plan_scan(directive, *loop);
  const std::vector<const ClauseItem*> objects = std::exchange(plans_[loop].private_objects, {});
  const int64_t count = loops_covered(directive);
  const Expr promise = promise_of(directive);
  const Marking marking =
      std::min(marking_of(directive), is_constant(promise, 0) ? Marking::Auto : Marking::Parallel);
  for (int64_t level = 1;; level++) {
    if (LoopPlan& plan = plans_[loop]; marking > plan.marking) {
      plan.marking = marking;
      plan.promise = marking == Marking::Auto || is_constant(promise) ? nullptr : promise;
    }
    plans_[loop].owners.push_back(around_.owner);
    if (level == count) {
      std::ranges::copy(objects, std::back_inserter(plans_[loop].private_objects));
      break;
    }
    std::vector<const Statement*> inner;
    find_loops(*loop->body, inner);
    if (inner.size() != 1) {
      const Clause* tile = directive.find("tile");
      const Clause& clause = tile != nullptr ? *tile : *directive.find("collapse");
      throw SourceError(clause.position,
                        cat('\'', clause.name, "' covers ", count, " loops, but the nest has only ",
                            level, "; lower the count"));
    }
    loop = inner[0];
  }
  lower(*statement.body);
}

}  // namespace pp::compiler::frontend
