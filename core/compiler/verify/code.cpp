#include "verify/code.hpp"

#include <utility>

#include "analysis/pointers.hpp"
#include "verify/shadow.hpp"
#include "verify/value.hpp"

namespace pp::compiler::checking {

Code::Code(const Block& block) {
  steps_ = prepare(block, {});
  for (const Variable& variable : written_pointers(block)) {
    written_.push_back(slot_of(variable));
  }
}

int Code::find_slot(const Variable& variable) const {
  const auto found = slots_.find(variable.get());
  return found == slots_.end() ? -1 : found->second;
}

int Code::slot_of(const Variable& variable) {
  if (!variable) {
    return -1;
  }
  const auto [entry, is_new] = slots_.emplace(variable.get(), static_cast<int>(variables_.size()));
  if (is_new) {
    variables_.push_back(variable);
  }
  return entry->second;
}

int Code::add_site(Site site) {
  if (sites_.size() >= Stamp::kSites) {
    throw InternalError("too many accesses to verify");
  }
  sites_.push_back(std::move(site));
  return static_cast<int>(sites_.size()) - 1;
}

Term Code::prepare(const Expr& expr, const Stmt& in, const Context& context) {
  if (!expr) {
    return {};
  }
  Term term{expr.get(), slot_of(expr->variable)};
  for (const Expr& operand : expr->operands) {
    term.operands.push_back(prepare(operand, in, context));
  }
  const Position& position = expr->position.file ? expr->position : in.position;
  if (expr->op == Op::Load) {
    const bool is_target = in.kind == StmtKind::Store && in.variable == expr->variable &&
                           same(in.index, expr->operands[0]);
    term.site = add_site(
        {position, expr->variable, expr->operands[0], expr->type, nullptr, false, is_target});
  } else if (expr->op == Op::Read && context.shared.contains(expr->variable)) {
    term.site = add_site({position, expr->variable, nullptr, expr->type});
  } else if (expr->op == Op::Call) {
    term.ulps = ulps_of(*expr->function);
  }
  return term;
}

std::vector<Step> Code::prepare(const Block& block, const Context& context) {
  std::vector<Step> steps;
  for (const Stmt& stmt : block) {
    steps.push_back(prepare(stmt, context));
  }
  return steps;
}

Step Code::prepare(const Stmt& stmt, const Context& outside) {
  Step step{&stmt, slot_of(stmt.variable), slot_of(stmt.old)};
  step.index = prepare(stmt.index, stmt, outside);
  step.value = prepare(stmt.kind == StmtKind::For ? stmt.end : stmt.value, stmt, outside);
  const bool is_atomic = stmt.kind == StmtKind::Atomic;
  if (is_atomic || stmt.kind == StmtKind::Store ||
      (stmt.kind == StmtKind::Assign && outside.shared.contains(stmt.variable))) {
    const std::optional<Update> update =
        is_atomic && stmt.value ? recognise_update(assign(stmt.old, stmt.value), stmt.old)
                                : std::nullopt;
    step.site =
        add_site({stmt.position, stmt.variable, stmt.index, accessed_type(stmt), &stmt, is_atomic,
                  is_update(stmt), update ? std::optional(update->combine) : std::nullopt});
  }
  if (stmt.body.empty() && stmt.otherwise.empty()) {
    return step;
  }
  Context context = outside;
  for (const ReductionClause& clause : stmt.clauses.reductions) {
    context.reduced.insert(clause.variable);
  }
  if (stmt.kind == StmtKind::For && stmt.marking != Marking::None) {
    prepare_marked_loop(step, context);
  }
  step.body = prepare(stmt.body, context);
  step.otherwise = prepare(stmt.otherwise, context);
  return step;
}

void Code::prepare_marked_loop(Step& step, Context& context) {
  const Stmt& loop = *step.stmt;
  const bool is_inner = std::exchange(context.is_in_marked_loop, true);
  step.promise = prepare(loop.promise, loop, context);
  step.promises = std::make_unique<Promises>(find_promises(loop, is_inner, context.reduced));
  const VariableSet atomic = atomic_scalars(loop);
  for (const Variable& variable : step.promises->carried) {
    // The outer loop may also have one that a merge after it implies.
    if (!variable->is_pointer && is_float(variable->type) &&
        (!is_inner || context.reduced.contains(variable))) {
      step.sums.push_back(slot_of(variable));
    }
    if (!is_inner && atomic.contains(variable) && !context.reduced.contains(variable)) {
      context.shared.insert(variable);
    }
  }
  for (const Variable& variable : context.reduced) {
    if (variable->is_pointer && !is_inner) {
      step.sections.push_back(slot_of(variable));
    }
  }
}

const Code::Effects& Code::effects_of(const Stmt& stmt) {
  const auto [entry, is_new] = effects_.try_emplace(&stmt);
  Effects& effects = entry->second;
  if (is_new) {
    for (const Variable& variable : assigned_variables(stmt)) {
      effects.variables.push_back(find_slot(variable));
    }
    for (const Variable& variable : written_pointers({stmt})) {
      if (variable->is_pointer) {
        effects.arrays.push_back(find_slot(variable));
      }
    }
    effects.breaks = breaks_out({stmt});
  }
  return effects;
}

Variable counter_of(const Stmt& loop) {
  if (loop.kind != StmtKind::For) {
    return nullptr;
  }
  for (const Stmt& stmt : loop.body) {
    if (stmt.kind == StmtKind::Assign && stmt.variable->name == loop.variable->name &&
        mentions(stmt.value, loop.variable)) {
      return stmt.variable->is_pointer ? nullptr : stmt.variable;
    }
  }
  return nullptr;
}

}  // namespace pp::compiler::checking
