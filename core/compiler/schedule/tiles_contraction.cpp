// A contraction on a GPU. The group stages a slice of each operand in shared memory, and every lane
// steps its own points through that while the next slice is on its way to registers.
#include <algorithm>

#include "analysis/polynomial.hpp"
#include "schedule/contraction.hpp"
#include "schedule/tiles.hpp"

namespace pp::compiler {
namespace {

// How the rows, or the columns, of a tile are dealt to lanes: in runs that one load can take, with
// neighbouring lanes' runs side by side, so that they read different banks.
struct Axis {
  Dimension dimension;  // no counter, for operands that the whole tile shares
  Expr first;           // of the tile
  int extent = 1;
  int per_lane = 1;
  int run = 1;
  Expr lane_number = integer(0);

  Expr offset(int own) const {
    return lane_number * run + (own / run * (extent / per_lane) * run + own % run);
  }
};

struct Staged {
  const Operand& operand;
  const Axis& axis;
  Fetch fetch;
  int pitch = 1;  // of one trip's values
  Variable shared;
  Block fetches;
  Block puts;
};

// Such a lane has only its own later trips to hide latency with, as in n-body. So its loop is
// unrolled further, and it asks for the registers that an assembler would rather spend on groups.
bool has_one_point(const Tiling& tiling) {
  return tiling.rows == 1 && tiling.lane_columns == 1;
}
constexpr int kResidentLanes = 512;

class ContractionTiler {
 public:
  ContractionTiler(Builder& builder, const Contraction& contraction, const Tile& tile)
      : builder_(builder),
        tiling_(builder.choice.tiling),
        contraction_(contraction),
        count_(builder.on_host("depth", contraction.count)) {
    int64_t widest = 4;
    for (const Operand& operand : contraction.operands) {
      widest = std::max(widest, size_of(operand.value->type));
    }
    const int run = static_cast<int>(kVectorBytes / widest);
    const int across = tiling_.columns / tiling_.lane_columns;
    rows_ = {tile.row,
             tile.first_row,
             tiling_.rows,
             tiling_.lane_rows,
             std::min(run, tiling_.lane_rows),
             tiling_.rows > 1 ? lane() / across : integer(0)};
    // With nothing staged by column, neighbouring lanes had better store neighbouring elements.
    const bool has_runs = std::ranges::any_of(contraction.operands, &Operand::is_by_column);
    columns_ = {tile.column,
                tile.first_column,
                tiling_.columns,
                tiling_.lane_columns,
                has_runs ? std::min(run, tiling_.lane_columns) : 1,
                lane() % across};
    for (size_t i = 0; i < contraction.operands.size(); i++) {
      stage(contraction.operands[i], Fetch::from_number(tiling_.staging[i]));
    }
    VariableSet own = assigned_variables(contraction.before);
    own.insert(assigned_variables(contraction.step));
    own.insert(assigned_variables(contraction.after));
    for (const Variable& variable : builder.nest.accumulated()) {
      own.erase(variable);
    }
    names_.resize(static_cast<size_t>(tiling_.lane_rows) * tiling_.lane_columns);
    for (Renaming& names : names_) {
      for (const Variable& variable : own) {
        names[variable] = make_variable(variable->name, variable->type);
        // Points outside the band take every step too, on values that are never used.
        zeroes_.push_back(assign(names[variable], integer(0, variable->type)));
      }
    }
  }

  Block run() const {
    Block slice;
    for (const Staged& staged : staged_) {
      append(slice, staged.puts);
    }
    slice.push_back(barrier());
    const Expr next = read(base_) + tiling_.depth;
    slice.push_back(if_then(less(next, count_), fetch(next)));
    const int together = has_one_point(tiling_) ? 2 : 1;
    slice.push_back(if_then(at_most(next, count_),
                            {steps(integer(tiling_.depth / together), together, LoopHint::Unroll)},
                            {steps(count_ - read(base_), 1, LoopHint::Rolled)}));
    slice.push_back(assign(half_, integer(1) - read(half_)));
    Stmt slices = for_range(base_, integer(0), count_, integer(tiling_.depth), std::move(slice));
    slices.hint = LoopHint::Rolled;

    // A bundle's general variant also gets depths of zero.
    Block body;
    append_if(body, less(integer(0), count_), fetch(integer(0)));
    append(body, zeroes_);
    append(body, at_each_point(contraction_.before));
    append(body, {assign(half_, integer(0)), std::move(slices)});
    append(body, at_each_point(contraction_.after));
    body.push_back(barrier());
    auto last = [](const Axis& axis) {
      return minimum(axis.first + axis.extent, axis.dimension.count) - 1;
    };
    Block tile;
    append_if(tile,
              may_reach(contraction_, rows_.first, last(rows_), columns_.first, last(columns_)),
              std::move(body));
    return tile;
  }

 private:
  void stage(const Operand& operand, Fetch fetch) {
    const Axis& axis = operand.is_by_column                               ? columns_
                       : mentions(operand.value, rows_.dimension.counter) ? rows_
                                                                          : whole_;
    // Padding spreads the stores of a transposing fetch over the banks.
    const int pitch = axis.extent + (fetch.is_along_depth && axis.extent > 1 ? axis.run : 0);
    Staged staged{operand, axis, fetch, pitch,
                  builder_.add_local(operand.variable->name, operand.value->type,
                                     int64_t{2} * tiling_.depth * pitch, true)};
    const int group_size = builder_.choice.mapping.group_size;
    const int pieces = tiling_.depth * axis.extent / fetch.width;
    for (int first = 0; first < pieces; first += group_size) {
      add_piece(staged, first, std::min(pieces - first, group_size));
    }
    staged_.push_back(std::move(staged));
  }

  // Each of so many lanes fetches one piece. Past an edge it takes the last one again.
  void add_piece(Staged& staged, int first, int lanes) const {
    const auto& [width, is_along_depth] = staged.fetch;
    const Axis& axis = staged.axis;
    const int in_line = (is_along_depth ? tiling_.depth : axis.extent) / width;
    const Expr along = (lane() + first % in_line) % in_line * width;
    const Expr line = lane() / in_line + first / in_line;
    const Expr trip = is_along_depth ? along : line;
    const Expr offset = is_along_depth ? line : along;

    Block fetches;
    Substitution place = {
        {contraction_.counter,
         let(fetches, "trip",
             minimum(read(fetched_) + trip, count_ - (is_along_depth ? width : 1)))}};
    if (axis.dimension.counter) {
      place[axis.dimension.counter] =
          let(fetches, "place",
              minimum(axis.first + offset, axis.dimension.count - (is_along_depth ? 1 : width)));
    }
    std::vector<Expr> values;
    for (const Expr& value : evaluate_along(staged, place, fetches)) {
      const Variable held = make_variable(staged.shared->name, value->type);
      fetches.push_back(assign(held, value));
      values.push_back(read(held));
    }
    Block puts;
    const Expr index = shared_index(staged, trip, offset);
    if (!is_along_depth && width > 1) {
      puts.push_back({.kind = StmtKind::StoreVector,
                      .variable = staged.shared,
                      .index = index,
                      .values = values});
    } else {
      for (int i = 0; i < width; i++) {
        puts.push_back(store(staged.shared, index + int64_t{i} * staged.pitch, values[i]));
      }
    }
    const Expr takes_part =
        lanes < builder_.choice.mapping.group_size ? less(lane(), integer(lanes)) : boolean(true);
    append_if(staged.fetches, takes_part, std::move(fetches));
    append_if(staged.puts, takes_part, std::move(puts));
  }

  // The operand at adjacent places, with one load for each array that is aligned for it.
  std::vector<Expr> evaluate_along(const Staged& staged, Substitution place, Block& loads) const {
    const int width = staged.fetch.width;
    std::unordered_map<int, std::vector<Variable>> vectors;
    for_each_node(staged.operand.value, [&](const Expr& node) {
      if (width > 1 && node->op == Op::Load && builder_.choice.layouts[node->site].stride == 1 &&
          !vectors.contains(node->site)) {
        std::vector<Variable>& elements = vectors[node->site];
        std::generate_n(std::back_inserter(elements), width,
                        [&] { return make_variable(node->variable->name, node->type); });
        loads.push_back({.kind = StmtKind::LoadVector,
                         .variable = node->variable,
                         .index = simplify_index(substitute(node->operands[0], place)),
                         .results = elements});
      }
    });
    Expr& moving = place.at(staged.fetch.is_along_depth ? contraction_.counter
                                                        : staged.axis.dimension.counter);
    std::vector<Expr> values;
    for (int i = 0; i < width; i++, moving = moving + 1) {
      const Expr value = rewrite(staged.operand.value, [&](const Expr& node) {
        return vectors.contains(node->site) ? read(vectors.at(node->site)[i]) : node;
      });
      values.push_back(substitute(value, place));
    }
    return values;
  }

  Expr shared_index(const Staged& staged, const Expr& trip, const Expr& offset) const {
    return (read(half_) * tiling_.depth + trip) * staged.pitch + offset;
  }

  Block fetch(const Expr& base) const {
    Block block;
    for (const Staged& staged : staged_) {
      append(block, substitute(staged.fetches, {{fetched_, base}}));
    }
    return block;
  }

  Substitution counters_of(int point) const {
    return {{rows_.dimension.counter, rows_.first + rows_.offset(point / tiling_.lane_columns)},
            {columns_.dimension.counter,
             columns_.first + columns_.offset(point % tiling_.lane_columns)}};
  }

  Block at_each_point(const Block& work) const {
    auto is_inside = [](const Axis& axis) {
      return less(read(axis.dimension.counter), axis.dimension.count);
    };
    Block guarded;
    append_if(guarded, both(both(is_inside(rows_), is_inside(columns_)), contraction_.guard), work);
    Block block;
    for (int point = 0; point < std::ssize(names_); point++) {
      append(block, substitute(rename(guarded, names_[point]), counters_of(point)));
    }
    return block;
  }

  // The lane's values of an operand at one trip.
  std::vector<Variable> take(const Staged& staged, const Expr& trip, Block& block) const {
    const Axis& axis = staged.axis;
    const Type type = staged.shared->type;
    const int run = type == Type::Bool ? 1 : axis.run;
    std::vector<Variable> values;
    std::generate_n(std::back_inserter(values), axis.per_lane,
                    [&] { return make_variable(staged.shared->name, type); });
    for (int own = 0; own < axis.per_lane; own += run) {
      const Expr index = shared_index(staged, trip, axis.offset(own));
      if (run == 1) {
        block.push_back(assign(values[own], load(staged.shared, index)));
      } else {
        block.push_back({.kind = StmtKind::LoadVector,
                         .variable = staged.shared,
                         .index = index,
                         .results = {values.begin() + own, values.begin() + own + run}});
      }
    }
    return values;
  }

  Stmt steps(const Expr& turns, int trips_per_turn, LoopHint hint) const {
    const Variable turn = make_variable("trip", Type::I64);
    Stmt loop = for_count(turn, turns, {});
    loop.hint = hint;
    for (int trip = 0; trip < trips_per_turn; trip++) {
      add_step(read(turn) * trips_per_turn + trip, loop.body);
    }
    return loop;
  }

  void add_step(const Expr& trip, Block& block) const {
    std::vector<std::vector<Variable>> values;
    for (const Staged& staged : staged_) {
      values.push_back(take(staged, trip, block));
    }
    for (int point = 0; point < std::ssize(names_); point++) {
      Substitution known = counters_of(point);
      known[contraction_.counter] = read(base_) + trip;
      for (size_t i = 0; i < staged_.size(); i++) {
        const Axis* axis = &staged_[i].axis;
        const int own = axis == &rows_      ? point / tiling_.lane_columns
                        : axis == &columns_ ? point % tiling_.lane_columns
                                            : 0;
        known[staged_[i].operand.variable] = read(values[i][own]);
      }
      append(block, substitute(rename(contraction_.step, names_[point]), known));
    }
  }

  Builder& builder_;
  const Tiling& tiling_;
  const Contraction& contraction_;
  Expr count_;
  Axis rows_;
  Axis columns_;
  Axis whole_;
  Variable base_ = make_variable("base", Type::I64);        // the slice's first trip
  Variable fetched_ = make_variable("fetched", Type::I64);  // stands for that of the next one
  Variable half_ = make_variable("half", Type::I64);        // of shared memory; two save a barrier
  std::vector<Staged> staged_;
  std::vector<Renaming> names_;  // for each of a lane's points
  Block zeroes_;
};

}  // namespace

Stage map_contraction(Builder& builder, const Band& band) {
  const Choice& choice = builder.choice;
  const std::optional<Contraction> contraction =
      find_contraction(builder.nest, band, choice.tiling.row_dimension, choice.lane_dimension);
  if (!contraction) {
    throw InternalError("tiles for a nest that is no contraction");
  }
  Stage stage = visit_tiles(builder, band, [&](const Tile& tile) {
    return ContractionTiler(builder, *contraction, tile).run();
  });
  stage.resident_groups = has_one_point(choice.tiling) ? kResidentLanes / stage.group_size : 0;
  return stage;
}

}  // namespace pp::compiler
