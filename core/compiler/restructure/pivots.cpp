#include "restructure/pivots.hpp"

#include <algorithm>

#include "analysis/polynomial.hpp"
#include "ir/build.hpp"
#include "restructure/slices.hpp"

namespace pp::compiler {
namespace {

struct Pivot {
  Expr element;  // a Load
  Expr trip;     // that stores it
};

// Offers each load that every trip makes before its first store, at an index free of data.
void rewrite_first_loads(const Nest& nest, Block& body, const ExprRewriter& rewriter) {
  const ExprRewriter visit = [&](const Expr& expr) {
    if (expr->op == Op::Load && !nest.depends_on_data(expr->operands[0])) {
      return rewriter(expr);
    }
    std::vector<Expr> operands = expr->operands;
    std::transform(operands.begin(), is_lazy(expr->op) ? operands.begin() + 1 : operands.end(),
                   operands.begin(), visit);
    return with_operands(expr, std::move(operands));
  };
  for (Stmt& stmt : body) {
    rewrite_operands(stmt, visit);
    if (any_stmt(stmt, accesses_memory)) {
      break;
    }
  }
}

// The loop's one store into the load's memory, if it is through the same pointer.
const Stmt* find_only_store(const Nest& nest, const Stmt& loop, const Expr& load) {
  std::vector<const Stmt*> stores;
  for_each_stmt(loop, [&](const Stmt& stmt) {
    if (accesses_memory(stmt) && nest.may_alias(nest.arrays[nest.array_of(stmt.variable)],
                                                nest.arrays[nest.array_of(load->variable)])) {
      stores.push_back(&stmt);
    }
  });
  return stores.size() == 1 && stores[0]->variable == load->variable ? stores[0] : nullptr;
}

// The element of the loop's own row is the one with the simplest number.
std::optional<Pivot> find_pivot(const Nest& nest, const Stmt& loop) {
  const LoopInfo& info = nest.loops[loop.site];
  const bool is_plain = !any_stmt(loop, [&](const Stmt& stmt) {
    return stmt.kind == StmtKind::Atomic || (is_loop(stmt) && &stmt != &loop);
  });
  if (!is_plain || !info.obstacle.empty() || !info.reductions.empty() || !info.has_stable_count) {
    return std::nullopt;
  }
  const auto terms = [](const Expr& trip) { return Polynomials().expand(trip).size(); };
  std::optional<Pivot> best;
  Block body = loop.body;
  rewrite_first_loads(nest, body, [&](const Expr& load) {
    const Stmt* store = mentions(load, loop.variable) ? nullptr : find_only_store(nest, loop, load);
    if (store != nullptr) {
      const Expr trip = simplify_index(load->operands[0] - store->index + read(loop.variable));
      if (!mentions(trip, loop.variable) && !nest.depends_on_data(trip) &&
          (!best || terms(trip) < terms(best->trip))) {
        best = Pivot{load, trip};
      }
    }
    return load;
  });
  return best;
}

Block with_value(Block body, const Pivot& pivot, const Expr& value) {
  rewrite(body, [&](const Expr& node) { return same(node, pivot.element) ? value : node; });
  return body;
}

Expr read_pivot(Block& block, const Stmt& loop, const Pivot& pivot) {
  const Variable value = make_variable(pivot.element->variable->name, pivot.element->type);
  block.push_back(
      assign(value, select(less(integer(0), loop.end), pivot.element, integer(0, value->type))));
  return read(value);
}

// If its trips are independent, then only the pivot ties those of the real loop together.
Block without_pivot(Stmt loop, const Pivot& pivot) {
  Block block;
  loop.body = with_value(std::move(loop.body), pivot, read_pivot(block, loop, pivot));
  loop.marking = std::min(loop.marking, Marking::Auto);
  block.push_back(std::move(loop));
  return block;
}

Block peeled(const Nest& nest, Stmt loop, const Pivot& pivot) {
  const Expr counter = read(loop.variable);
  Block block;
  const Expr before = read_pivot(block, loop, pivot);
  append_if(block, both(at_most(integer(0), pivot.trip), less(pivot.trip, loop.end)),
            substitute(loop.body, {{loop.variable, pivot.trip}}));
  const Expr after = read_pivot(block, loop, pivot);
  Block rest = with_value(loop.body, pivot, select(less(counter, pivot.trip), before, after));
  // Loads that stand outside the test can be vectors.
  loop.body.clear();
  rewrite_first_loads(nest, rest,
                      [&](const Expr& load) { return let(loop.body, load->variable->name, load); });
  append_if(loop.body, negation(equal(counter, pivot.trip)), std::move(rest));
  block.push_back(std::move(loop));
  return block;
}

}  // namespace

std::optional<Arrangement> peel_pivot(const Nest& nest) {
  std::optional<Pivot> pivot;
  const Stmt* found = nullptr;
  for_each_stmt(nest.body[0].body, [&](const Stmt& stmt) {
    if (!pivot && stmt.kind == StmtKind::For) {
      pivot = find_pivot(nest, stmt);
      found = &stmt;
    }
  });
  if (!pivot) {
    return std::nullopt;
  }
  const auto replacing_loop = [&](const std::function<Block(const Stmt&)>& replace) {
    Stmt outer = outer_loop_of(nest);
    replace_stmts(outer.body, [&](const Stmt& stmt) {
      return is_loop(stmt) && stmt.variable == found->variable ? replace(stmt) : Block{stmt};
    });
    return nest_around(nest, std::move(outer));
  };
  Piece piece{replacing_loop([&](const Stmt& loop) { return peeled(nest, loop, *pivot); }),
              replacing_loop([&](const Stmt& loop) { return without_pivot(loop, *pivot); })};
  piece.to_prove.insert(found->variable);
  return Arrangement{.pieces = {std::move(piece)},
                     .freed = found->variable,
                     .notes = {cat("the loop at line ", found->position.line,
                                   " is parallel after its one trip that stores what all read")}};
}

}  // namespace pp::compiler
