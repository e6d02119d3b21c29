// A lane for each point of the band, or for each few adjacent ones. Inner loops stay serial, so a
// reduction along columns reads whole lines and keeps its order.
#include "schedule/widen.hpp"

namespace pp::compiler {
namespace {

// Unrolling lets the loads of several trips be in flight together.
void unroll_innermost_loops(Block& body) {
  edit_each_stmt(body, [](Stmt& stmt) {
    int nodes = 0;
    bool is_innermost = stmt.kind == StmtKind::For && !breaks_out(stmt.body);
    for (const Stmt& inner : stmt.body) {
      is_innermost = is_innermost && !any_stmt(inner, is_loop);
      for_each_node(inner, [&](const Expr&) { nodes++; });
    }
    constexpr int kSmallBody = 64;
    if (is_innermost && nodes <= kSmallBody) {
      stmt.hint = LoopHint::Unroll;
    }
  });
}

// The points of one row that belong to a lane whose first is `first`.
Block visit_points(const Builder& builder, const Band& band, const Mapping& mapping,
                   const Expr& first, const Expr& count) {
  const Variable& counter = band.dimensions.back().counter;
  const int64_t spacing = int64_t{mapping.lanes} * mapping.width;
  const int copies = mapping.width * mapping.unroll;
  Block body = band.body;
  unroll_innermost_loops(body);
  auto from_start = [&](const Expr& point) {
    return mapping.shift > 0 ? at_most(integer(0), point) : boolean(true);
  };
  auto one_point = [&](const Expr& point, const Block& work) {
    return Block{assign(counter, point),
                 if_then(both(from_start(read(counter)), less(read(counter), count)), work)};
  };
  if (copies == 1) {
    return one_point(first, body);
  }
  std::vector<Expr> firsts;
  for (int vector = 0; vector < mapping.unroll; vector++) {
    firsts.push_back(first + vector * spacing);
  }
  const Variable copy = make_variable("copy", Type::I64);
  const Expr point = first + read(copy) / mapping.width * spacing + read(copy) % mapping.width;
  Stmt edge = for_count(copy, integer(copies), one_point(point, band.body));
  edge.hint = LoopHint::Rolled;
  return {if_then(both(from_start(first), at_most(firsts.back() + mapping.width, count)),
                  widen(builder, body, counter, firsts, mapping.width, band.accumulators), {edge})};
}

}  // namespace

Stage map_points(Builder& builder, const Band& band, const Mapping& mapping) {
  const std::vector<Dimension> outer(band.dimensions.begin(), band.dimensions.end() - 1);
  const int64_t tile_width = int64_t{mapping.lanes} * mapping.width * mapping.unroll;
  const int64_t tile_height = mapping.group_size / mapping.lanes;
  const Expr count = builder.on_host("count", band.dimensions.back().count);
  const Expr rows = builder.on_host("rows", count_points(outer));
  const Expr across =
      builder.on_host("tiles_across", ceil_divide(count + mapping.shift, integer(tile_width)));
  const Expr tiles = builder.on_host("tiles", across * ceil_divide(rows, integer(tile_height)));
  const Expr groups = builder.on_host("groups", minimum(tiles, read(builder.schedule.workers)));

  const Variable tile = make_variable("tile", Type::I64);
  Block body;
  const Expr down = outer.empty() ? integer(0) : let(body, "down", read(tile) / across);
  const Expr row = let(
      body, "row", down * tile_height + (tile_height > 1 ? lane() / mapping.lanes : integer(0)));
  const Expr first =
      let(body, "first",
          (read(tile) - down * across) * tile_width +
              (tile_height > 1 ? lane() % mapping.lanes : lane()) * mapping.width - mapping.shift);
  Block work = locate_point(outer, row);
  append(work, visit_points(builder, band, mapping, first, count));
  append_if(body, less(row, rows), std::move(work));
  Stmt loop = for_range(tile, group(), tiles, groups, std::move(body));
  loop.hint = LoopHint::Rolled;
  return {.body = {loop}, .group_size = mapping.group_size, .groups = groups};
}

}  // namespace pp::compiler
