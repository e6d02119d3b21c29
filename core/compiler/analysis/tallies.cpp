#include "analysis/tallies.hpp"

#include <algorithm>

#include "analysis/liveness.hpp"
#include "analysis/pointers.hpp"
#include "ir/build.hpp"

namespace pp::compiler {
namespace {

// `a[i] = f(a[i])`, or `if (test(a[i])) a[i] = x`, as an Atomic. Other statements are unchanged.
Stmt as_atomic(const Stmt& stmt, const Variable& array) {
  const bool is_guarded = stmt.kind == StmtKind::If && stmt.body.size() == 1 &&
                          stmt.otherwise.empty() && is_comparison(stmt.value->op) &&
                          mentions(stmt.value, array);
  const Stmt& update = is_guarded ? stmt.body[0] : stmt;
  if (update.kind != StmtKind::Store || update.variable != array) {
    return stmt;
  }
  Stmt atomic = update;
  atomic.kind = StmtKind::Atomic;
  atomic.old = make_variable(array->name, array->type);
  const Expr old = read(atomic.old);
  atomic.value = rewrite(is_guarded ? select(stmt.value, update.value, old) : update.value,
                         [&](const Expr& node) {
                           const bool is_target = node->op == Op::Load && node->variable == array &&
                                                  same(node->operands[0], update.index);
                           return is_target ? old : node;
                         });
  return atomic;
}

void make_atomic(Block& block, const Variable& array) {
  // `a[i] += 0` folds to `a[i] = a[i]`.
  std::erase_if(block, [&](const Stmt& stmt) {
    return stmt.kind == StmtKind::Store && stmt.variable == array &&
           same(stmt.value, load(array, stmt.index));
  });
  for (Stmt& stmt : block) {
    stmt = as_atomic(stmt, array);
    make_atomic(stmt.body, array);
    make_atomic(stmt.otherwise, array);
  }
}

std::optional<Combine> tally_kind(const Block& body, const Variable& array) {
  std::optional<Combine> found;
  bool is_tally = true;
  for_each_live_after(body, {}, [&](const Stmt& stmt, const VariableSet& live) {
    for_each_operand(stmt, [&](const Expr& e) { is_tally = is_tally && !mentions(e, array); });
    if (stmt.variable != array) {
      return;
    }
    const bool is_update = stmt.kind == StmtKind::Atomic && stmt.value && !live.contains(stmt.old);
    const std::optional<Update> update =
        is_update ? recognise_update(assign(stmt.old, stmt.value), stmt.old) : std::nullopt;
    is_tally = is_tally && update && !update->hazard && (!found || found == update->combine);
    found = update ? std::optional(update->combine) : std::nullopt;
  });
  return is_tally ? found : std::nullopt;
}

}  // namespace

std::vector<Tally> find_tallies(Stmt& loop) {
  std::vector<Tally> tallies;
  const VariableSet declared = assigned_variables(loop.body);
  for (const Variable& array : written_pointers(loop.body)) {
    if (declared.contains(array)) {
      continue;
    }
    const ReductionClause* clause = nullptr;
    for (const ReductionClause& candidate : loop.clauses.reductions) {
      clause = candidate.variable == array ? &candidate : clause;
    }
    if (clause != nullptr) {
      make_atomic(loop.body, array);
      if (!used_variables(loop.body).contains(array)) {
        continue;
      }
    }
    const std::optional<Combine> combine = tally_kind(loop.body, array);
    if (clause != nullptr && !(combine && matches(clause->op, *combine, array->type))) {
      throw SourceError(clause->position,
                        cat('\'', array->name,
                            "' is listed as a reduction, but the loop does not just update its "
                            "elements with that operator; write each use as 'a[i] += x', or as "
                            "'if (x > a[i]) a[i] = x'"));
    }
    // A private copy would turn an untouched element into 0 or 1.
    if (combine && combine != Combine::And && combine != Combine::Or) {
      const Reduction reduction{.accumulator = {*combine, array}};
      tallies.push_back({array, *combine, clause != nullptr && reduction.rounds()});
    }
  }
  return tallies;
}

Expr added_amount(const Stmt& atomic) {
  const Expr& value = atomic.value;
  if (!value || (value->op != Op::Add && value->op != Op::Subtract)) {
    return nullptr;
  }
  for (size_t side = 0; side < (value->op == Op::Add ? 2 : 1); side++) {
    const Expr& other = value->operands[1 - side];
    if (is_read_of(value->operands[side], atomic.old) && !mentions(other, atomic.old)) {
      return value->op == Op::Add ? other : unary(Op::Negate, other);
    }
  }
  return nullptr;
}

void distrust_inner_sections(Stmt& loop) {
  auto distrust = [](Stmt& stmt) { stmt.marking = std::min(stmt.marking, Marking::Auto); };
  edit_each_stmt(loop.body, [&](Stmt& inner) {
    if (std::ranges::any_of(inner.clauses.reductions,
                            [](const auto& clause) { return clause.variable->is_pointer; })) {
      distrust(inner);
      edit_each_stmt(inner.body, distrust);
    }
  });
}

}  // namespace pp::compiler
