// A CPU task for each range of the band's points, taken in order.
#include <algorithm>

#include "analysis/liveness.hpp"
#include "schedule/simd_order.hpp"
#include "schedule/strips.hpp"
#include "schedule/widen.hpp"

namespace pp::compiler {
namespace {

// Tasks that run SIMD along the band start on a cache line, whatever the element.
constexpr int64_t kTaskGranule = 64;

Block interleave_rows(const Builder& builder, const Stmt& loop, const Band& band, int rows) {
  Block block;
  const Expr rest = let(block, "rest", loop.begin + (loop.end - loop.begin) / rows * rows);
  const Variable first = make_variable("first", Type::I64);
  std::vector<Expr> firsts;
  for (int row = 0; row < rows; row++) {
    firsts.push_back(read(first) + row);
  }
  block.push_back(
      for_range(first, loop.begin, rest, integer(rows),
                widen(builder, loop.body, loop.variable, firsts, 1, band.accumulators)));
  block.push_back(for_range(loop.variable, rest, loop.end, integer(1), loop.body));
  return block;
}

// Interleaving gives each row its own, so they are found again. Empty if index checks hide an
// update, as they do that of `m = a[j] > m ? a[j] : m`; the loop then stays serial.
std::optional<std::vector<Accumulator>> carried_accumulators(const Stmt& loop, const Band& band) {
  const VariableSet exposed = exposed_variables(loop.body);
  std::vector<Accumulator> accumulators;
  for (const Variable& variable : assigned_variables(loop.body)) {
    const auto outer = std::ranges::find(band.accumulators, variable, &Accumulator::variable);
    if (outer != band.accumulators.end()) {
      accumulators.push_back(*outer);
    } else if (exposed.contains(variable) && !variable->is_pointer) {
      const std::optional<Reduction> reduction = recognise_reduction(loop.body, variable);
      if (!reduction) {
        return std::nullopt;
      }
      accumulators.push_back(reduction->accumulator);
    }
  }
  return accumulators;
}

}  // namespace

Stage map_ranges(Builder& builder, const Band& band, const std::vector<SharedLoop>& loops,
                 bool is_main) {
  const Choice& choice = builder.choice;
  const bool is_lockstep = is_main && choice.is_lockstep;
  const std::vector<Dimension> outer(band.dimensions.begin(), band.dimensions.end() - 1);
  const Expr count = builder.on_host("count", maximum(band.dimensions.back().count, integer(1)));
  const Expr points = builder.on_host("points", count_points(band.dimensions));
  const Expr granule = integer(is_lockstep ? kTaskGranule : is_main ? choice.mapping.unroll : 1);
  const Expr share = ceil_divide(points, read(builder.schedule.workers));
  const Expr chunk =
      builder.on_host("chunk", maximum(ceil_divide(share, granule), integer(1)) * granule);

  Block body;
  const Expr begin = let(body, "begin", group() * chunk);
  const Expr end = let(body, "end", minimum(begin + chunk, points));
  const Variable row = make_variable("row", Type::I64);
  Block work = locate_point(outer, read(row));
  const Expr start = read(row) * count;
  const Expr from = outer.empty() ? begin : let(work, "from", maximum(begin - start, integer(0)));
  const Expr to = outer.empty() ? end : let(work, "to", minimum(end - start, count));
  Stmt along = for_range(band.dimensions.back().counter, from, to, integer(1), band.body);
  Block points_loop = is_lockstep ? make_strips(builder, along, band.accumulators, choice.streams)
                      : is_main && choice.mapping.unroll > 1
                          ? interleave_rows(builder, along, band, choice.mapping.unroll)
                          : Block{along};
  replace_stmts(points_loop, [&](const Stmt& stmt) {
    const bool is_shared =
        stmt.kind == StmtKind::For && std::ranges::count(loops, stmt.site, &SharedLoop::site) > 0;
    const auto carried = is_shared ? carried_accumulators(stmt, band) : std::nullopt;
    return carried ? make_strips(builder, stmt, *carried) : Block{stmt};
  });
  protect_order_from_simd(builder.nest, points_loop);
  append(work, std::move(points_loop));
  if (outer.empty()) {
    append(body, std::move(work));
  } else {
    body.push_back(
        for_range(row, begin / count, ceil_divide(end, count), integer(1), std::move(work)));
  }
  return {.body = std::move(body), .groups = builder.on_host("groups", ceil_divide(points, chunk))};
}

}  // namespace pp::compiler
