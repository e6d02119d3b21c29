#include "restructure/interchange.hpp"

#include <algorithm>

#include "analysis/liveness.hpp"
#include "analysis/polynomial.hpp"
#include "ir/build.hpp"
#include "schedule/band.hpp"

namespace pp::compiler {
namespace {

// Recurrences look back a few trips. A greater distance is a step along another dimension.
constexpr int64_t kMaxLookBack = 8;

// Whether the loop loads what a nearby trip stores, as in `a[k][j] = a[k - 1][j] + x`.
bool is_recurrence(const Stmt& loop, const Stmt& store) {
  Polynomials polynomials;
  const Polynomial stored = polynomials.expand(store.index);
  const std::optional<Polynomial> step = polynomials.coefficient(stored, loop.variable);
  bool found = false;
  for_each_node(loop, [&](const Expr& node) {
    if (step && node->op == Op::Load && node->variable == store.variable) {
      const int64_t trips =
          exact_ratio(add_scaled(polynomials.expand(node->operands[0]), stored, -1), *step)
              .value_or(0);
      found = found || (trips != 0 && trips >= -kMaxLookBack && trips <= kMaxLookBack);
    }
  });
  return found;
}

bool carries_in_memory(const Stmt& loop) {
  return any_stmt(loop, [&](const Stmt& stmt) {
    return stmt.kind == StmtKind::Store &&
           (!mentions(stmt.index, loop.variable) || is_recurrence(loop, stmt));
  });
}

// No scalar passes between its trips or out of it, and its count may be evaluated again inside it.
bool is_movable(const Nest& nest, const Stmt& loop) {
  if (loop.kind != StmtKind::For) {
    return false;
  }
  const LoopInfo& info = nest.loops[loop.site];
  return info.obstacle.empty() && info.reductions.empty() && info.has_stable_count &&
         !any_stmt(loop, [](const Stmt& stmt) { return stmt.kind == StmtKind::Atomic; });
}

// A directive speaks of a loop only where it stood.
void require_proof(Stmt& loop, Moves& moves) {
  loop.marking = std::min(loop.marking, Marking::Auto);
  loop.promise = nullptr;
  moves.to_prove.insert(loop.variable);
}

bool can_fuse(const Nest& nest, const Stmt& first, const Stmt& second) {
  const auto is_candidate = [&](const Stmt& loop) {
    return is_movable(nest, loop) && looks_independent(nest, loop);
  };
  if (!is_candidate(first) || !is_candidate(second) || !same(first.end, second.end)) {
    return false;
  }
  const VariableSet exposed = exposed_variables({first});
  const VariableSet accumulated = nest.accumulated();
  const auto is_clobbered = [&](const Variable& variable) {
    return exposed.contains(variable) && !accumulated.contains(variable);
  };
  // Two contractions can each be tiled only while they are apart.
  const auto contracts = [&](const Stmt& loop) {
    return any_stmt(
        loop, [&](const Stmt& stmt) { return is_loop(stmt) && !looks_independent(nest, stmt); });
  };
  return std::ranges::none_of(assigned_variables(second), is_clobbered) &&
         !(holds_loops(first.body) && contracts(first) && contracts(second));
}

bool can_precede(const Nest& nest, const Stmt& stmt, const Stmt& loop) {
  const VariableSet assigned = assigned_variables(loop);
  return stmt.kind == StmtKind::Assign && !nest.loads_written_array(stmt.value) &&
         !mentions(stmt.value, assigned) && !assigned.contains(stmt.variable) &&
         !used_variables(loop).contains(stmt.variable);
}

void fuse_neighbours(const Nest& nest, Block& block, Moves& moves) {
  for (auto first = block.begin(); first != block.end();) {
    const auto second = !is_loop(*first)
                            ? block.end()
                            : std::find_if(first + 1, block.end(), [&](const Stmt& stmt) {
                                return !can_precede(nest, stmt, *first);
                              });
    if (second == block.end() || !can_fuse(nest, *first, *second)) {
      ++first;
      continue;
    }
    moves.notes.push_back(cat("the loops at lines ", first->position.line, " and ",
                              second->position.line, " run as one"));
    require_proof(*first, moves);
    moves.to_prove.erase(second->variable);
    append(first->body, substitute(second->body, {{second->variable, read(first->variable)}}));
    fuse_neighbours(nest, first->body, moves);
    std::rotate(first, first + 1, second);
    first = block.erase(second) - 1;
  }
}

}  // namespace

bool looks_independent(const Nest& nest, const Stmt& loop) {
  return loop.kind == StmtKind::For && nest.loops[loop.site].obstacle.empty() &&
         nest.loops[loop.site].reductions.empty() && !carries_in_memory(loop);
}

bool sink_loop(const Nest& nest, Stmt& loop, Moves& moves) {
  const Stmt* inner = is_movable(nest, loop) ? sole_inner_loop(nest, loop.body) : nullptr;
  if (inner == nullptr || !is_movable(nest, *inner) || !looks_independent(nest, *inner) ||
      mentions(inner->end, assigned_variables(loop)) ||
      !is_scalar_code(assign(inner->variable, inner->end))) {
    return false;
  }
  Stmt hoisted = *inner;
  moves.notes.push_back(cat("the loop at line ", loop.position.line, " runs inside that at line ",
                            hoisted.position.line));
  require_proof(hoisted, moves);
  replace_stmts(loop.body, [&](const Stmt& stmt) {
    return is_loop(stmt) && stmt.variable == hoisted.variable ? stmt.body : Block{stmt};
  });
  sink_loop(nest, loop, moves);
  hoisted.body = {std::move(loop)};
  loop = std::move(hoisted);
  return true;
}

void hoist_independent_loops(const Nest& nest, Block& block, bool fuses, Moves& moves) {
  for (Stmt& stmt : block) {
    hoist_independent_loops(nest, stmt.body, fuses, moves);
    hoist_independent_loops(nest, stmt.otherwise, fuses, moves);
    if (stmt.kind == StmtKind::For && carries_in_memory(stmt)) {
      sink_loop(nest, stmt, moves);
    }
  }
  if (fuses) {
    fuse_neighbours(nest, block, moves);
  }
}

}  // namespace pp::compiler
