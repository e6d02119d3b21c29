#include "analysis/unroll.hpp"

#include <algorithm>

#include "ir/evaluate.hpp"

namespace pp::compiler {
namespace {

constexpr int64_t kMaxTrips = 64;

// Of one loop with all inside it unrolled. This fits a product of 5 x 5 blocks, or a D3Q27 lattice.
constexpr int64_t kMaxNodes = 8000;

// What must be one loop's alone.
Renaming own_names(const Block& body) {
  Renaming names;
  for_each_stmt(body, [&](const Stmt& stmt) {
    if (stmt.kind == StmtKind::For || stmt.kind == StmtKind::Declare) {
      names[stmt.variable] = std::make_shared<const VariableInfo>(*stmt.variable);
    }
  });
  return names;
}

}  // namespace

Unroller::Unroller(const Block& body, const VariableSet& tables) : tables_(tables) {
  measure(body, false);
}

// Negative unless the count is small, and depends only on the counters of other short loops.
int64_t Unroller::most_trips(const Expr& count) const {
  Values firsts;
  Values lasts;
  for_each_node(count, [&](const Expr& node) {
    if (const auto outer = loops_.find(node->variable); outer != loops_.end()) {
      firsts[node->variable.get()].i = 0;
      lasts[node->variable.get()].i = outer->second.most_trips - 1;
    }
  });
  const std::optional<Scalar> first = try_evaluate(count, firsts);
  const std::optional<Scalar> last = try_evaluate(count, lasts);
  const int64_t most = first && last ? std::max({first->i, last->i, int64_t{0}}) : -1;
  return most <= kMaxTrips ? most : -1;
}

// Gives the nodes that the block would have. An outermost marked loop is a launch, and stays.
int64_t Unroller::measure(const Block& block, bool is_in_marked_loop) {
  int64_t nodes = 0;
  for (const Stmt& stmt : block) {
    for_each_operand(
        stmt, [&](const Expr& operand) { for_each_node(operand, [&](const Expr&) { nodes++; }); });
    const bool is_marked = stmt.marking != Marking::None;
    const bool is_launch = is_marked && !is_in_marked_loop;
    const int64_t trips = stmt.kind == StmtKind::For && !is_launch && !breaks_out(stmt.body)
                              ? most_trips(stmt.end)
                              : -1;
    if (trips >= 0) {
      loops_[stmt.variable] = {stmt.end, trips, stmt.marking == Marking::Parallel};
    }
    const int64_t inside = measure(stmt.body, is_in_marked_loop || is_marked) +
                           measure(stmt.otherwise, is_in_marked_loop) +
                           (is_launch ? kMaxNodes + 1 : 0);
    const bool can_unroll = trips >= 0 && std::max<int64_t>(trips, 1) * inside <= kMaxNodes;
    if (can_unroll) {
      loops_[stmt.variable].can_unroll = true;
    }
    nodes += can_unroll ? trips * inside : inside;
  }
  return nodes;
}

bool Unroller::find_counters(const Expr& index, bool may_be_parallel, VariableSet& counters) const {
  return !any_node(index, [&](const Expr& node) {
    if (!node->variable || (node->op == Op::Load && tables_.contains(node->variable))) {
      return false;
    }
    const auto found = loops_.find(node->variable);
    if (found == loops_.end() || !found->second.can_unroll ||
        (found->second.is_parallel && !may_be_parallel)) {
      return true;
    }
    return counters.insert(node->variable) &&
           !find_counters(found->second.count, may_be_parallel, counters);
  });
}

bool Unroller::unroll(Block& body, const VariableSet& counters, Stmt* launch) {
  bool changed = false;
  Block done;
  for (Stmt& stmt : body) {
    changed |= unroll(stmt.body, counters,
                      launch == nullptr && stmt.marking != Marking::None ? &stmt : launch);
    changed |= unroll(stmt.otherwise, counters, launch);
    if (stmt.kind != StmtKind::For || !counters.contains(stmt.variable) || !is_constant(stmt.end) ||
        stmt.end->value.i > kMaxTrips) {
      done.push_back(std::move(stmt));
      continue;
    }
    changed = true;
    // An inner loop's clause also declares the reduction of the loops around it.
    for (const ReductionClause& clause : stmt.clauses.reductions) {
      if (launch != nullptr && !clause.variable->is_pointer) {
        launch->clauses.reductions.push_back(clause);
      }
    }
    for (int64_t trip = 0; trip < stmt.end->value.i; trip++) {
      append(done,
             substitute(rename(stmt.body, own_names(stmt.body)), {{stmt.variable, integer(trip)}}));
    }
  }
  body = std::move(done);
  return changed;
}

}  // namespace pp::compiler
