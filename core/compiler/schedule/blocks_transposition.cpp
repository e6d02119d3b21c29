// Tiles for a band whose accesses are contiguous along different dimensions.
#include <algorithm>

#include "schedule/blocks.hpp"
#include "schedule/strips.hpp"

namespace pp::compiler {

Stage map_transposition(Builder& builder, const Band& band) {
  const Choice& choice = builder.choice;
  const Tiling& tiling = choice.tiling;
  const int position =
      tiling.row_dimension - (tiling.row_dimension > choice.lane_dimension ? 1 : 0);
  const Dimension& rows = band.dimensions[position];
  const Dimension& columns = band.dimensions.back();

  Band tiles{.dimensions = band.dimensions, .accumulators = band.accumulators};
  tiles.dimensions.pop_back();
  tiles.dimensions.erase(tiles.dimensions.begin() + position);
  auto cut = [&](const Dimension& dimension, int length) {
    const Variable tile = make_variable("tile", Type::I64);
    tiles.dimensions.push_back(
        {tile, builder.on_host("tiles", ceil_divide(dimension.count, integer(length)))});
    const Expr first = let(tiles.body, "first", read(tile) * length);
    return std::pair(first, let(tiles.body, "end", minimum(first + length, dimension.count)));
  };
  const std::pair<Expr, Expr> down = cut(rows, tiling.rows);
  const std::pair<Expr, Expr> across = cut(columns, tiling.columns);
  auto over = [](const Dimension& dimension, const std::pair<Expr, Expr>& range, Block body) {
    return for_range(dimension.counter, range.first, range.second, integer(1), std::move(body));
  };

  // Read in place, a tile's lines would evict each other if their stride is a power of two.
  Block body = band.body;
  rewrite(body, [&](const Expr& node) {
    if (node->op != Op::Load || std::ranges::count(tiling.staging, node->site) == 0) {
      return node;
    }
    const int64_t pitch = tiling.rows + kLineBytes / size_of(node->type);
    const Variable buffer =
        builder.add_local(node->variable->name, node->type, tiling.columns * pitch, false);
    const Expr place =
        (read(columns.counter) - across.first) * pitch + (read(rows.counter) - down.first);
    const Stmt copy = over(rows, down, {store(buffer, place, node)});
    tiles.body.push_back(over(columns, across, make_strips(builder, copy, {})));
    return load(buffer, place);
  });
  const Stmt along = over(columns, across, std::move(body));
  tiles.body.push_back(over(rows, down,
                            choice.is_lockstep
                                ? make_strips(builder, along, band.accumulators, choice.streams)
                                : Block{along}));
  return map_ranges(builder, tiles, {}, false);
}

}  // namespace pp::compiler
