// A lane for each point of the band, or for each few adjacent ones. Inner loops stay serial, so a
// reduction along columns reads whole lines and keeps its order.
#include <algorithm>

#include "schedule/bursts.hpp"
#include "schedule/inner_vectors.hpp"
#include "schedule/point_vectors.hpp"
#include "schedule/widen.hpp"

namespace pp::compiler {
namespace {

// Unrolling lets the loads of several trips be in flight together.
void unroll_innermost_loops(Block& body) {
  edit_each_stmt(body, [](Stmt& stmt) {
    int nodes = 0;
    bool is_innermost = stmt.kind == StmtKind::For && !breaks_out(stmt.body);
    for (const Stmt& inner : stmt.body) {
      is_innermost = is_innermost && !holds_loop(inner);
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
  Block body = with_inner_vectors(builder, band.body);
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

struct Grid {
  Variable down = make_variable("down", Type::I64);
  Variable column = make_variable("column", Type::I64);
  Expr height;
  Expr across;
};

// Each group takes one tile of a row. A loop would keep registers for all that the next tile needs
// again.
Stage visit_once(const Grid& grid, Block body) {
  body.insert(body.begin(), assign(grid.column, group()));
  return {.body = std::move(body), .groups = grid.across};
}

// Groups take the tiles of one row in turn.
Stage visit_line(Builder& builder, const Grid& grid, Block body) {
  const Expr groups =
      builder.on_host("groups", minimum(grid.across, read(builder.schedule.workers)));
  Stmt loop = for_range(grid.column, group(), grid.across, groups, std::move(body));
  loop.hint = LoopHint::Rolled;
  return {.body = {loop}, .groups = groups};
}

// The same, row after row. A short kernel lasts as long as the path to its first load, so that has
// no division and no test: every group has a tile.
Stage visit_plane(Builder& builder, const Grid& grid, Block body) {
  const auto& [down, column, height, across] = grid;
  // With numbers of so many bits, multiplying by the reciprocal is exact and cannot overflow.
  constexpr int64_t kBits = 21;
  const Expr most_groups = integer(int64_t{1} << kBits);
  const Expr groups = builder.on_host(
      "groups", minimum(across * height, minimum(read(builder.schedule.workers), most_groups)));
  const Expr divisor = maximum(across, integer(1));
  const Expr reciprocal =
      builder.on_host("reciprocal", most_groups * most_groups / minimum(divisor, most_groups) + 1);

  body.push_back(assign(down, read(down) + builder.on_host("step_down", groups / divisor)));
  body.push_back(assign(column, read(column) + builder.on_host("step_across", groups % divisor)));
  body.push_back(if_then(at_most(across, read(column)),
                         {assign(column, read(column) - across), assign(down, read(down) + 1)}));
  body.push_back(if_then(at_most(height, read(down)), {simple_stmt(StmtKind::Break)}));
  Stmt loop = while_true(std::move(body));
  loop.hint = LoopHint::Rolled;
  return {.body = {assign(down, binary(Op::ShiftRight, group() * reciprocal, integer(2 * kBits))),
                   assign(column, group() - read(down) * across), loop},
          .groups = groups};
}

}  // namespace

Stage map_points(Builder& builder, const Band& band, const Mapping& mapping) {
  const std::vector<Dimension> outer(band.dimensions.begin(), band.dimensions.end() - 1);
  const int64_t tile_width = int64_t{mapping.lanes} * mapping.width * mapping.unroll;
  const int64_t tile_height = mapping.group_size / mapping.lanes;
  const Expr count = builder.on_host("count", band.dimensions.back().count);
  const Expr rows = builder.on_host("rows", count_points(outer));
  const Grid grid{.height = builder.on_host("tiles_down", ceil_divide(rows, integer(tile_height))),
                  .across = builder.on_host(
                      "tiles_across", ceil_divide(count + mapping.shift, integer(tile_width)))};

  Block body;
  const Expr down = outer.empty() ? integer(0) : read(grid.down);
  const Expr row = let(
      body, "row", down * tile_height + (tile_height > 1 ? lane() / mapping.lanes : integer(0)));
  const Expr first =
      let(body, "first",
          read(grid.column) * tile_width +
              (tile_height > 1 ? lane() % mapping.lanes : lane()) * mapping.width - mapping.shift);
  Block work = locate_point(outer, row);
  append(work, visit_points(builder, band, mapping, first, count));
  append_if(body, less(row, rows), std::move(work));
  stage_bursts(builder, body);
  join_point_vectors(builder, body);
  // The chooser has seen to it that there may be so many groups.
  const bool has_group_per_tile =
      band.accumulators.empty() &&
      std::ranges::count(builder.choice.tallies, TallyPlace::Staged) > 0;
  Stage stage = !outer.empty()       ? visit_plane(builder, grid, std::move(body))
                : has_group_per_tile ? visit_once(grid, std::move(body))
                                     : visit_line(builder, grid, std::move(body));
  stage.group_size = mapping.group_size;
  return stage;
}

}  // namespace pp::compiler
