#include "schedule/tiles.hpp"

namespace pp::compiler {

Choice start_tiles(const Survey& survey, int group_size, int row_dimension) {
  return {.strategy = Strategy::Tiles,
          .lane_dimension = survey.lane_dimension,
          .mapping = {.group_size = group_size, .lanes = group_size},
          .tiling = {.row_dimension = row_dimension},
          .shuffle_width = static_cast<int>(survey.target.shuffle_width)};
}

Stage visit_tiles(Builder& builder, const Band& band,
                  const std::function<Block(const Tile&)>& visit) {
  const Tiling& tiling = builder.choice.tiling;
  std::vector<Dimension> grid = band.dimensions;
  Tile tile{.row = {make_variable("row", Type::I64), integer(1)}, .column = grid.back()};
  grid.pop_back();
  if (tiling.row_dimension >= 0) {
    const bool has_moved = tiling.row_dimension > builder.choice.lane_dimension;
    const auto row = grid.begin() + tiling.row_dimension - (has_moved ? 1 : 0);
    tile.row = *row;
    grid.erase(row);
  }
  auto cut = [&](Dimension& dimension, const std::string& name, int extent) {
    dimension.count = builder.on_host("count", dimension.count);
    grid.push_back({make_variable(name, Type::I64),
                    builder.on_host(name, ceil_divide(dimension.count, integer(extent)))});
    return read(grid.back().counter) * extent;
  };
  tile.first_row = cut(tile.row, "down", tiling.rows);
  tile.first_column = cut(tile.column, "across", tiling.columns);

  const Variable number = make_variable("tile", Type::I64);
  const Expr tiles = builder.on_host("tiles", count_points(grid));
  const Expr groups = builder.on_host("groups", minimum(tiles, read(builder.schedule.workers)));
  Block body = locate_point(grid, read(number));
  append(body, visit(tile));
  Stmt loop = for_range(number, group(), tiles, groups, std::move(body));
  loop.hint = LoopHint::Rolled;
  return {.body = {loop}, .group_size = builder.choice.mapping.group_size, .groups = groups};
}

}  // namespace pp::compiler
