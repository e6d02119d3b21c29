#include "emit/wgsl/unroll.hpp"

#include <algorithm>

#include "analysis/ranges.hpp"
#include "ir/build.hpp"
#include "ir/walk.hpp"

namespace pp::compiler::wgsl {
namespace {

constexpr int64_t kMostTrips = 32;
constexpr int64_t kCopies = 4;
// Of all the copies of a body.
constexpr int64_t kMostNodes = 640;

int64_t count_nodes(const Stmt& loop) {
  int64_t nodes = 0;
  for_each_node(loop, [&](const Expr&) { nodes++; });
  return nodes;
}

Block copies_of(const Stmt& loop, const Expr& first, int64_t count) {
  Block copies;
  for (int64_t copy = 0; copy < count; copy++) {
    append(copies, substitute(loop.body, {{loop.variable, first + loop.step * copy}}));
  }
  return copies;
}

Block in_fours(Stmt loop) {
  Block block;
  const Variable next = make_variable("next", Type::I64);
  const Variable end = make_variable("end", Type::I64);
  block.push_back(assign(next, loop.begin));
  block.push_back(assign(end, loop.end));
  Block round = copies_of(loop, read(next), kCopies);
  round.insert(round.begin(), if_then(at_most(read(end), read(next) + loop.step * (kCopies - 1)),
                                      {simple_stmt(StmtKind::Break)}));
  round.push_back(assign(next, read(next) + loop.step * kCopies));
  block.push_back(while_true(std::move(round)));
  loop.begin = read(next);
  loop.end = read(end);
  block.push_back(std::move(loop));
  return block;
}

Block unrolled(const Stmt& loop) {
  const auto is_intricate = [](const Stmt& stmt) {
    return is_loop(stmt) || stmt.kind == StmtKind::Break || stmt.kind == StmtKind::Atomic ||
           stmt.kind == StmtKind::Barrier;
  };
  if (loop.kind != StmtKind::For || loop.hint == LoopHint::Rolled || !is_constant(loop.step) ||
      std::ranges::any_of(loop.body,
                          [&](const Stmt& stmt) { return any_stmt(stmt, is_intricate); })) {
    return {loop};
  }
  const int64_t nodes = count_nodes(loop);
  if (is_constant(loop.begin) && is_constant(loop.end)) {
    const Wide trips = (Wide{loop.end->value.i} - loop.begin->value.i - 1) / loop.step->value.i + 1;
    if (loop.end->value.i <= loop.begin->value.i) {
      return {};
    }
    if (trips <= kMostTrips && trips * nodes <= kMostNodes) {
      return copies_of(loop, loop.begin, static_cast<int64_t>(trips));
    }
  }
  return kCopies * nodes <= kMostNodes / 2 ? in_fours(loop) : Block{loop};
}

}  // namespace

Block unroll_loops(Block body) {
  replace_stmts(body, unrolled);
  return body;
}

}  // namespace pp::compiler::wgsl
