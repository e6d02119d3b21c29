#include "restructure/triangles.hpp"

#include "analysis/polynomial.hpp"
#include "ir/build.hpp"
#include "schedule/band.hpp"

namespace pp::compiler {
namespace {

// The greatest count at any point of the rectangle. Null unless it is affine.
Expr widest(const Nest& nest, const Expr& count, const std::vector<Dimension>& rectangle) {
  Polynomials polynomials;
  Polynomial polynomial = polynomials.expand(count);
  Substitution corner;
  for (const auto& [counter, extent] : rectangle) {
    const std::optional<Polynomial> slope = polynomials.coefficient(polynomial, counter);
    const std::optional<int64_t> steps = slope ? exact_ratio(*slope, {{{}, 1}}) : std::nullopt;
    if (!steps) {
      return nullptr;
    }
    corner[counter] = *steps > 0 ? extent - 1 : integer(0);
  }
  Expr extent = simplify_index(substitute(polynomials.to_expr(polynomial), corner));
  return nest.depends_on_inputs_only(extent) ? extent : nullptr;
}

// The fewer counters an index depends on, the more points share its element.
int count_dependences(const Block& body, const std::vector<Dimension>& rectangle) {
  int count = 0;
  const auto add = [&](const Expr& index) {
    const Expr plain = simplify_index(index);
    for (const Dimension& dimension : rectangle) {
      count += mentions(plain, dimension.counter) ? 1 : 0;
    }
  };
  for_each_stmt(body, [&](const Stmt& stmt) {
    if (accesses_memory(stmt)) {
      add(stmt.index);
    }
    for_each_operand(stmt, [&](const Expr& operand) {
      for_each_node(operand, [&](const Expr& node) {
        if (node->op == Op::Load) {
          add(node->operands[0]);
        }
      });
    });
  });
  return count;
}

// Rows line up at their start, as in `j <= i`, or at their end, as when j starts from i.
void square(Stmt& loop, const Expr& extent, const std::vector<Dimension>& rectangle) {
  const Expr counter = read(loop.variable);
  const Expr start = simplify_index(extent - loop.end);
  Block shifted = substitute(loop.body, {{loop.variable, counter - start}});
  if (count_dependences(shifted, rectangle) < count_dependences(loop.body, rectangle)) {
    loop.body = {if_then(at_most(start, counter), std::move(shifted))};
  } else {
    loop.body = {if_then(less(counter, loop.end), std::move(loop.body))};
  }
  loop.end = extent;
}

}  // namespace

bool square_triangles(const Nest& nest, Stmt& outer, Moves& moves) {
  std::vector<Dimension> rectangle = {{outer.variable, outer.end}};
  bool has_changed = false;
  for (Stmt* loop = &outer;;) {
    // It lies within `outer`, which is ours to change.
    loop = const_cast<Stmt*>(sole_inner_loop(nest, loop->body));
    if (loop == nullptr || !looks_independent(nest, *loop)) {
      return has_changed;
    }
    if (!nest.depends_on_inputs_only(loop->end)) {
      const Expr extent = widest(nest, loop->end, rectangle);
      if (!extent) {
        return has_changed;
      }
      square(*loop, extent, rectangle);
      moves.notes.push_back(
          cat("the triangular loop at line ", loop->position.line, " runs as a rectangle"));
      has_changed = true;
    }
    rectangle.push_back({loop->variable, loop->end});
  }
}

}  // namespace pp::compiler
