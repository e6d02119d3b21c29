#include "schedule/band.hpp"

#include <algorithm>

#include "ir/build.hpp"

namespace pp::compiler {

const Stmt* sole_inner_loop(const Nest& nest, const Block& block) {
  if (block.empty()) {
    return nullptr;
  }
  const Stmt& last = block.back();
  const VariableSet assigned = assigned_variables(last);
  const std::vector<Variable> accumulated = variables_of(nest.accumulators);
  const bool can_sink = std::all_of(block.begin(), block.end() - 1, [&](const Stmt& stmt) {
    return stmt.kind == StmtKind::Assign && !nest.loads_written_array(stmt.value) &&
           !assigned.contains(stmt.variable) && std::ranges::count(accumulated, stmt.variable) == 0;
  });
  if (can_sink && last.kind == StmtKind::If && (last.body.empty() || last.otherwise.empty()) &&
      !nest.loads_written_array(last.value) && !mentions(last.value, assigned)) {
    return sole_inner_loop(nest, last.body.empty() ? last.otherwise : last.body);
  }
  const bool is_plain = last.kind == StmtKind::For && nest.loops[last.site].reductions.empty();
  return can_sink && is_plain ? &last : nullptr;
}

std::vector<const Stmt*> perfect_loops(const Nest& nest, const Stmt& outer) {
  std::vector<const Stmt*> loops;
  for (const Stmt* loop = &outer;
       loop == &outer || (loop != nullptr && nest.depends_on_inputs_only(loop->end));
       loop = sole_inner_loop(nest, loop->body)) {
    loops.push_back(loop);
  }
  return loops;
}

Band make_band(const Nest& nest, const Stmt& outer, int depth, int lane_dimension) {
  Band band{.body = outer.body, .accumulators = nest.accumulators};
  for (const Stmt* loop : perfect_loops(nest, outer)) {
    if (std::ssize(band.dimensions) < depth) {
      band.dimensions.push_back({loop->variable, loop->end});
    }
  }
  replace_stmts(band.body, [&](const Stmt& stmt) {
    const bool is_dimension =
        stmt.kind == StmtKind::For &&
        std::ranges::count(band.dimensions, stmt.variable, &Dimension::counter) > 0;
    return is_dimension ? stmt.body : Block{stmt};
  });
  const auto lane = band.dimensions.begin() + lane_dimension;
  std::rotate(lane, lane + 1, band.dimensions.end());
  return band;
}

Expr count_points(const std::vector<Dimension>& dimensions) {
  Expr product = integer(1);
  for (const Dimension& dimension : dimensions) {
    product = product * dimension.count;
  }
  return product;
}

Expr number_point(const std::vector<Dimension>& dimensions) {
  Expr number = integer(0);
  for (const Dimension& dimension : dimensions) {
    number = number * dimension.count + read(dimension.counter);
  }
  return number;
}

Block locate_point(const std::vector<Dimension>& dimensions, Expr number) {
  Block block;
  for (size_t i = dimensions.size(); i-- > 0;) {
    const auto& [counter, count] = dimensions[i];
    if (i == 0) {
      block.push_back(assign(counter, number));
    } else {
      const Expr rest = let(block, "rest", number / count);
      block.push_back(assign(counter, number - rest * count));
      number = rest;
    }
  }
  return block;
}

}  // namespace pp::compiler
