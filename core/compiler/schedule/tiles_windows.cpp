// A convolution or a transpose on a GPU. The group copies windows into shared memory, along
// whichever dimension is contiguous. Each lane then takes a few rows of one column, with short
// loops unrolled, so that its points load what they have in common once.
#include <algorithm>

#include "schedule/tiles.hpp"
#include "schedule/widen.hpp"
#include "schedule/windows.hpp"

namespace pp::compiler {
namespace {

// Copies of a statement in one lane; more would take seconds to compile.
constexpr int64_t kMaxCopies = 1024;

int64_t copies_in(const Block& block) {
  int64_t most = 1;
  for (const Stmt& stmt : block) {
    const bool is_counted = stmt.kind == StmtKind::For && is_constant(stmt.end);
    most = std::max({most, copies_in(stmt.otherwise),
                     copies_in(stmt.body) *
                         (is_counted ? std::clamp<int64_t>(stmt.end->value.i, 1, kMaxCopies) : 1)});
  }
  return std::min(most, kMaxCopies + 1);
}

// Inner loops first, as far as the budget goes.
void unroll_constant_loops(Block& block, int64_t budget) {
  Block done;
  for (Stmt& stmt : block) {
    const bool is_short = stmt.kind == StmtKind::For && is_constant(stmt.end) &&
                          !breaks_out(stmt.body) &&
                          stmt.end->value.i * copies_in(stmt.body) <= budget;
    unroll_constant_loops(stmt.body, budget);
    unroll_constant_loops(stmt.otherwise, budget);
    if (!is_short || holds_loops(stmt.body)) {
      done.push_back(std::move(stmt));
      continue;
    }
    for (int64_t trip = 0; trip < stmt.end->value.i; trip++) {
      append(done, substitute(stmt.body, {{stmt.variable, integer(trip)}}));
    }
  }
  block = std::move(done);
}

class WindowTiler {
 public:
  WindowTiler(Builder& builder, const Band& band, const Tile& tile)
      : builder_(builder), tiling_(builder.choice.tiling), band_(band), tile_(tile) {
    for (const auto& [input, value] : builder.choice.fixed_inputs) {
      fixed_[input] = integer(value, input->type);
    }
    body_ = substitute(band.body, fixed_);
  }

  Block run() {
    Block block;
    for (const int number : tiling_.staging) {
      const auto [site, is_transposed] = StagedWindow::from_number(number);
      append(block, stage(site, is_transposed));
    }
    if (block.empty()) {
      return visit_points();
    }
    block.push_back(barrier());
    append(block, visit_points());
    block.push_back(barrier());
    return block;
  }

 private:
  int64_t halo(const Slide& slide) const {
    return slide.loop < 0 ? 0
                          : substitute(builder_.nest.loops[slide.loop].count, fixed_)->value.i - 1;
  }

  // Where a point's load stands in the window.
  Expr place(const Expr& own, const Slide& slide) const {
    if (slide.loop < 0) {
      return own;
    }
    const Expr trip = read(builder_.nest.loops[slide.loop].counter);
    return slide.sign > 0 ? own + trip : own + halo(slide) - trip;
  }

  Block stage(int site, bool is_transposed) {
    const Nest& nest = builder_.nest;
    const Window window = find_window(nest, site, tile_.row.counter, tile_.column.counter);
    const Variable& array = nest.arrays[nest.accesses[site].array].pointer;
    const int64_t height = tiling_.rows + halo(window.down);
    const int64_t width = tiling_.columns + halo(window.across);
    const int64_t pitch = is_transposed ? width | 1 : width;
    const std::vector<int> inner = find_layers(nest, window, builder_.choice.depth);
    const Slide layers{inner.empty() ? -1 : inner[0]};
    const int64_t depth = halo(layers) + 1;
    const Variable shared =
        builder_.add_local(array->name, array->type, depth * height * pitch, true);

    // Outside any test, where it can be shared with the lane's other points.
    const Variable value = make_variable(array->name, array->type);
    const Expr line_taken = place(integer(0), layers) * height + place(own_row(), window.down);
    const Stmt take =
        assign(value, load(shared, line_taken * pitch + place(own_column_, window.across)));
    rewrite(body_, [&](const Expr& node) { return node->site == site ? read(value) : node; });
    Block* home = &body_;
    edit_each_stmt(body_, [&](Stmt& stmt) {
      const int innermost = std::max({window.down.loop, window.across.loop, layers.loop});
      home = stmt.kind == StmtKind::For && stmt.site == innermost ? &stmt.body : home;
    });
    home->insert(home->begin(), take);

    // A window's corners, or all of it past an edge, may lie outside the array. No point uses
    // those.
    const ArrayParameters& known = builder_.schedule.parameters[nest.accesses[site].array];
    const int group_size = builder_.choice.mapping.group_size;
    Block loads;
    Block stores;
    for (int64_t first = 0; first < height * width; first += group_size) {
      const int64_t in_line = is_transposed ? height : width;
      const Expr number = cast(Type::U32, lane() + first % in_line);
      const Expr along = cast(Type::I64, number % in_line);
      const Expr line = cast(Type::I64, number / in_line) + first / in_line;
      const Expr down = is_transposed ? along : line;
      const Expr across = is_transposed ? line : along;
      auto counter = [&](const Expr& start, const Expr& offset, const Slide& slide) {
        return start + offset - (slide.sign > 0 ? 0 : halo(slide));
      };
      Substitution at = {
          {tile_.row.counter, counter(tile_.first_row, down, window.down)},
          {tile_.column.counter, counter(tile_.first_column, across, window.across)}};
      const Expr takes_part = first + group_size > height * width
                                  ? less(lane(), integer(height * width - first))
                                  : boolean(true);
      // One lane takes all the layers of a place, whose indices have most of their work in common.
      for (int64_t layer = 0; layer < depth; layer++) {
        if (layers.loop >= 0) {
          at[nest.loops[layers.loop].counter] = integer(layer);
        }
        const Expr index = let(loads, "index", substitute(window.index, at));
        const Expr is_touched =
            less(cast(Type::U64, index - read(known.first)), cast(Type::U64, read(known.length)));
        const Expr loaded =
            let(loads, array->name,
                select(both(takes_part, is_touched), load(array, index), integer(0, array->type)));
        append_if(stores, takes_part,
                  {store(shared, (down + layer * height) * pitch + across, loaded)});
      }
    }
    append(loads, std::move(stores));
    return loads;
  }

  Expr own_row() const { return first_own_row_ + read(point_); }

  Block visit_points() const {
    const Expr row = tile_.first_row + own_row();
    const Expr column = tile_.first_column + own_column_;
    const Block body =
        substitute(body_, {{tile_.row.counter, row}, {tile_.column.counter, column}});
    Block unrolled = body;
    unroll_constant_loops(unrolled, kMaxCopies / tiling_.lane_rows);
    std::vector<Expr> points;
    for (int point = 0; point < tiling_.lane_rows; point++) {
      points.push_back(integer(point));
    }
    const Expr rows_left = tile_.row.count - (tile_.first_row + first_own_row_);
    Stmt edge = for_count(point_, rows_left, body);
    edge.hint = LoopHint::Rolled;
    const Stmt rows =
        if_then(at_most(integer(tiling_.lane_rows), rows_left),
                widen(builder_, unrolled, point_, points, 1, band_.accumulators), {edge});
    return {if_then(less(column, tile_.column.count), {rows})};
  }

  Builder& builder_;
  const Tiling& tiling_;
  const Band& band_;
  const Tile& tile_;
  Substitution fixed_;
  Block body_;
  Variable point_ = make_variable("point", Type::I64);
  Expr first_own_row_ = lane() / tiling_.columns * tiling_.lane_rows;
  Expr own_column_ = lane() % tiling_.columns;
};

}  // namespace

Stage map_windows(Builder& builder, const Band& band) {
  return visit_tiles(builder, band,
                     [&](const Tile& tile) { return WindowTiler(builder, band, tile).run(); });
}

}  // namespace pp::compiler
