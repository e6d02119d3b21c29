// Register tiles. A lane loads a small box of cells and their neighbours, as vectors, and computes
// each value that the box needs once. Lanes share nothing but the caches.
#include <algorithm>
#include <bit>

#include "schedule/builder.hpp"
#include "stencil/schemes.hpp"

namespace pp::compiler::stencil {
namespace {

class Tile {
 public:
  // A calm tile is far from the edges in z and y.
  Tile(Frame& frame, const std::array<Expr, 3>& corner, bool is_calm)
      : frame_(frame), pass_(frame.pass), corner_(corner), is_calm_(is_calm) {}

  Block run() {
    const Tiling& tiling = frame_.tiling;
    const Pipeline& pipeline = frame_.pipeline;
    for (int node = 0; node < std::ssize(pass_.nodes); node++) {
      if (pass_.nodes[node].is_rim && is_calm_ && !tiling.skews) {
        load_rim(node);
      }
    }
    for (int turn = pipeline.first_turn; turn < tiling.planes + pipeline.last_lag; turn++) {
      for (int row = 0; row < tiling.rows; row++) {
        for (int node = 0; node < std::ssize(pass_.nodes); node++) {
          compute_row(node, turn - pipeline.nodes[node].lag, row);
        }
      }
    }
    // Only now, so that no load waits behind a branch, or sees what the tile has stored.
    for (const Output& output : pass_.outputs) {
      store_box(output);
    }
    return std::move(block_);
  }

 private:
  // By how much a row starts before the tile's corner.
  int skew_of(int plane, int row) const {
    return modulo(plane * frame_.fit.skew[kZ] + row * frame_.fit.skew[kY], frame_.tiling.width);
  }

  // At the start, so that the lanes at the ends of rows wait for memory only once.
  void load_rim(int node) {
    const Node& source = pass_.nodes[node];
    const Tiling& tiling = frame_.tiling;
    const int low = source.margins.low[kX];
    const int high = source.margins.high[kX];
    const Expr is_first = frame_.is_near_edge(kX, low, corner_[kX]);
    // No lane is at both ends, so the few cells of either can share their registers.
    const auto deepest = static_cast<int>(std::bit_ceil<unsigned>(std::max(low, high)));
    const int kept = frame_.fit.residue == 0 ? std::min(deepest, tiling.width) : tiling.width;
    const int grain = std::min(frame_.fit.grains[source.slot], kept);
    const Expr shift = select(is_first, integer(0), integer(tiling.width - kept));
    Block loads;
    for (int number = 0; number < tiling.planes * tiling.rows; number++) {
      for (int column = 0; column < kept; column += grain) {
        const Offset cell = {number / tiling.rows, number % tiling.rows, column};
        const std::vector<Variable> piece = make_variables("kept", source.type, grain);
        loads.push_back(load_piece(piece, frame_.pointer(source.slot),
                                   index(source.slot, cell, grain) + shift));
        for (int i = 0; i < grain; i++) {
          block_.push_back(assign(piece[i], integer(0, source.type)));
          for (int x = i; x < tiling.width; x += kept) {
            values_[{node, cell + Offset{0, 0, x}}] = read(piece[i]);
          }
        }
      }
    }
    append_if(block_,
              any_of(is_first, frame_.is_near_edge(kX, -high, corner_[kX] + (tiling.width - 1))),
              std::move(loads));
  }

  // Plane by plane, so that few values are alive at once.
  void compute_row(int node, int plane, int row) {
    const Offset size = {frame_.tiling.planes, frame_.tiling.rows, frame_.tiling.width};
    const Margins& reach = frame_.pipeline.nodes[node].reach;
    const bool is_due = !pass_.nodes[node].is_source() ||
                        std::ranges::count(pass_.outputs, node, &Output::node) > 0;
    for (int column = 0; column < size[kX] && is_due; column++) {
      const Offset cell = {plane, row, column};
      if (std::ranges::all_of(kDimensions, [&](int d) {
            return cell[d] >= -reach.low[d] && cell[d] < size[d] + reach.high[d];
          })) {
        value(node, {plane, row, column - skew_of(plane, row)});
      }
    }
  }

  Expr position(int dimension, int at) {
    const Expr plain = corner_[dimension] + at;
    Expr& known = positions_[{dimension, at}];
    if (!known) {
      known =
          is_calm_ && dimension != kX ? plain : let(block_, "cell", frame_.wrap(dimension, plain));
    }
    return known;
  }

  Expr is_near_edge(int dimension, int64_t amount, const Offset& cell) {
    const bool may_be = dimension == kX ? frame_.may_be_near_edge(amount, cell[kX]) : !is_calm_;
    return may_be ? frame_.is_near_edge(dimension, amount, position(dimension, cell[dimension]))
                  : boolean(false);
  }

  // A calm tile's rows are at constant distances from its first.
  Expr index(int slot, const Offset& cell, int length) {
    const auto part = [&](int d, int at, int count) {
      Expr& known = confined_[{d, at, count}];
      if (!known) {
        const bool is_safe = frame_.tiling.skews || d != kX ? is_calm_ : at == 0;
        const Expr plain = corner_[d] + at;
        known = is_safe ? plain : let(block_, "at", frame_.confine(d, plain, count));
      }
      return frame_.along(slot, d, known);
    };
    const Expr column =
        is_calm_ && frame_.tiling.skews ? wide(corner_[kX]) + cell[kX] : part(kX, cell[kX], length);
    if (!is_calm_) {
      return part(kZ, cell[kZ], 1) + part(kY, cell[kY], 1) + column;
    }
    return part(kZ, 0, 1) + part(kY, 0, 1) + column + distance(slot, cell);
  }

  Expr distance(int slot, const Offset& cell) const {
    return frame_.along(slot, kZ, integer(cell[kZ])) + frame_.along(slot, kY, integer(cell[kY]));
  }

  Expr load_cell(int node, Offset cell) {
    const Node& source = pass_.nodes[node];
    const Variable& pointer = frame_.pointer(source.slot);
    if (source.is_rim) {
      return load(pointer, index(source.slot, cell, 1));
    }
    const Margins& reach = frame_.pipeline.nodes[node].reach;
    const int width = frame_.tiling.width;
    const int needed = cell[kX] < 0 ? reach.low[kX] : cell[kX] >= width ? reach.high[kX] : width;
    const int length = frame_.tiling.skews
                           ? (is_calm_ ? width : 1)
                           : std::min(frame_.fit.grains[source.slot],
                                      static_cast<int>(std::bit_ceil<unsigned>(needed)));
    const int place = modulo(cell[kX] + skew_of(cell[kZ], cell[kY]), length);
    cell[kX] -= place;
    const std::vector<Variable> piece = make_variables("cell", source.type, length);
    const Expr first = index(source.slot, cell, length);
    block_.push_back(load_piece(piece, pointer, first));
    for (const Variable& element : piece) {
      values_[{node, cell}] = read(element);
      cell[kX]++;
    }
    return read(piece[place]);
  }

  Expr value(int node, const Offset& cell) {
    if (const auto known = values_.find({node, cell}); known != values_.end()) {
      return known->second;
    }
    const Node& own = pass_.nodes[node];
    if (own.is_source()) {
      return load_cell(node, cell);
    }
    Expr result = frame_.expand(node, 1, block_, [&](const Term& leaf, int) {
      return leaf.kind == TermKind::Tap ? value(leaf.subject, cell + leaf.offset)
             : leaf.kind == TermKind::Edge
                 ? is_near_edge(leaf.subject, leaf.amount, cell)
                 : frame_.locate(leaf, position(leaf.subject, cell[leaf.subject]));
    })[0];
    Expr is_outside = boolean(false);
    for (const int d : kDimensions) {
      is_outside = any_of(is_outside, is_near_edge(d, own.margins.low[d], cell));
      is_outside = any_of(is_outside, is_near_edge(d, -own.margins.high[d], cell));
    }
    if (!is_constant(is_outside)) {
      result = select(is_outside, value(own.outside, cell), result);
    }
    return values_[{node, cell}] = let(block_, "value", result);
  }

  Expr is_stored(const Output& output, int dimension, int first, int count) const {
    const Expr cell = corner_[dimension] + first;
    const int low = output.margins.low[dimension];
    return both(
        low > first || frame_.tiling.skews ? at_most(frame_.number(low), cell) : boolean(true),
        at_most(cell + count, frame_.extent(dimension) - output.margins.high[dimension]));
  }

  // In pieces of `length`, each of which has a test if `checks_columns`.
  Block store_rows(const Output& output, int length, bool checks_columns) {
    const Tiling& tiling = frame_.tiling;
    Expr first = integer(0);
    for (const int d : kDimensions) {
      first = first + frame_.along(output.slot, d, corner_[d]);
    }
    Block block;
    for (int column = 0; column < tiling.width; column += length) {
      Block rows;
      for (int number = 0; number < tiling.planes * tiling.rows; number++) {
        Offset cell = {number / tiling.rows, number % tiling.rows, column};
        cell[kX] -= skew_of(cell[kZ], cell[kY]);
        Expr is_inside = checks_columns && tiling.skews ? is_stored(output, kX, cell[kX], length)
                                                        : boolean(true);
        for (const int d : {kZ, kY}) {
          is_inside = is_calm_ ? is_inside : both(is_inside, is_stored(output, d, cell[d], 1));
        }
        std::vector<Expr> values(length);
        for (int i = 0; i < length; i++) {
          values[i] = value(output.node, cell + Offset{0, 0, i});
        }
        append_if(rows, is_inside,
                  {store_piece(frame_.pointer(output.slot),
                               first + (distance(output.slot, cell) + cell[kX]), values,
                               tiling.streams)});
      }
      append_if(
          block,
          checks_columns && !tiling.skews ? is_stored(output, kX, column, length) : boolean(true),
          std::move(rows));
    }
    return block;
  }

  void store_box(const Output& output) {
    const int width = frame_.tiling.width;
    if (frame_.tiling.skews) {
      Block partial = store_rows(output, 1, true);
      return append(block_,
                    is_calm_ ? Block{if_then(is_stored(output, kX, 1 - width, 2 * width - 1),
                                             store_rows(output, width, false), std::move(partial))}
                             : std::move(partial));
    }
    const int grain = frame_.fit.grains[output.slot];
    const bool is_whole = output.margins.low[kX] == 0 && output.margins.high[kX] == 0;
    Block whole = store_rows(output, grain, is_whole ? frame_.fit.residue != 0 : grain == 1);
    if (is_whole || grain == 1) {
      return append(block_, std::move(whole));
    }
    Block partial = store_rows(output, 1, true);
    block_.push_back(
        if_then(is_stored(output, kX, 0, width), std::move(whole), std::move(partial)));
  }

  Frame& frame_;
  const Pass& pass_;
  std::array<Expr, 3> corner_;
  bool is_calm_;
  Block block_;
  std::map<std::pair<int, Offset>, Expr> values_;
  std::map<std::pair<int, int>, Expr> positions_;
  std::map<Offset, Expr> confined_;
};

}  // namespace

Block map_cells(Frame& frame) {
  const Tiling& tiling = frame.tiling;
  const Offset size = {tiling.planes, tiling.rows, tiling.width};
  Block body;
  Expr rest = cast(Type::U32, group());
  Expr own = cast(Type::U32, lane());
  if (tiling.skews) {
    rest = let(body, "tile", rest * (int64_t{tiling.across} * tiling.down) + own);
    own = integer(0, Type::U32);
  }
  std::array<Expr, 3> corner;
  Expr has_cells = boolean(true);
  Expr is_calm = boolean(true);
  for (const int d : {kX, kY, kZ}) {
    if (!has_dimension(frame.pass.rank, d)) {
      corner[d] = frame.number(0);
      continue;
    }
    const Expr tiles = let(body, "tiles", cast(Type::U32, frame.tiles(d)));
    const bool is_stacked = d == (frame.pass.rank == 3 ? kY : kZ);
    const Expr place = d == kX      ? own % tiling.across
                       : is_stacked ? own / tiling.across
                                    : integer(0, Type::U32);
    const Expr cell = (d == kZ ? rest : rest % tiles) * frame.cut.pitch[d] + place * size[d];
    corner[d] = let(body, cat("corner_", "zyx"[d]), frame.coordinate(cell) + frame.cut.start[d]);
    rest = let(body, "rest", rest / tiles);
    has_cells =
        d == kX && tiling.skews ? has_cells : both(has_cells, less(corner[d], frame.extent(d)));
    if (d != kX) {
      // Skewed vectors run over into the rows before and after.
      Margins halo = frame.pipeline.halo;
      halo.low[kZ] += tiling.skews ? 1 : 0;
      halo.high[kZ] += tiling.skews ? 1 : 0;
      is_calm = both(
          is_calm, is_within(corner[d], frame.number(halo.low[d] + frame.edges.low[d]),
                             frame.extent(d) - (halo.high[d] + frame.edges.high[d] + size[d] - 1)));
    }
  }
  if (tiling.skews) {
    const Offset& skew = frame.fit.skew;
    const Expr phase =
        cast(Type::U32, corner[kZ]) * skew[kZ] + cast(Type::U32, corner[kY]) * skew[kY] + skew[kX];
    corner[kX] = let(body, "corner_x", corner[kX] - frame.coordinate(phase % tiling.width));
  }
  Block work = Tile(frame, corner, is_constant(is_calm, 1)).run();
  if (tiling.splits && !is_constant(is_calm)) {
    work = {if_then(is_calm, Tile(frame, corner, true).run(), std::move(work))};
  }
  append_if(body, has_cells, std::move(work));
  return body;
}

}  // namespace pp::compiler::stencil
