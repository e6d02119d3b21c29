#include "stencil/patch.hpp"

#include <algorithm>

namespace pp::compiler::stencil {
namespace {

Expr bits(int first, int count) {
  return integer(((int64_t{1} << count) - 1) << first, Type::U32);
}

// A GPU's compiler cannot see through this. Left to itself, it keeps every row's address and every
// cell's test from turn to turn, in registers that the planes need.
Expr pinned(const Expr& value) {
  return neighbour(value, 0);
}

}  // namespace

Shelf::Shelf(Frame& frame, const std::string& name, Type type, int slots, int items, int length)
    : lanes_(frame.tiling.across * frame.tiling.down),
      items_(items),
      length_(length),
      piece_(std::min(length, static_cast<int>(kVectorBytes / size_of(type)))) {
  if (slots * items > 0) {
    pointer_ = frame.add_shared(name, type, int64_t{slots} * items * length * lanes_);
  }
}

// Adjacent lanes have adjacent pieces, so that no bank is asked twice.
Expr Shelf::index(const Expr& slot, int item, int element, const Expr& lane) const {
  const int within = element % piece_;
  return wide(slot * (int64_t{items_} * length_ * lanes_) + lane * piece_) +
         (int64_t{item * length_ + element - within} * lanes_ + within);
}

std::vector<Expr> Shelf::get(Block& block, const Expr& slot, int item, const Expr& lane) const {
  const std::vector<Variable> cells = make_variables("cell", pointer_->type, length_);
  for (int first = 0; first < length_; first += piece_) {
    block.push_back(load_piece(std::span(cells).subspan(first, piece_), pointer_,
                               index(slot, item, first, lane)));
  }
  return read_all(cells);
}

void Shelf::put(Block& block, const Expr& slot, int item, const Expr& lane,
                std::span<const Expr> values) const {
  for (int first = 0; first < length_; first += piece_) {
    block.push_back(
        store_piece(pointer_, index(slot, item, first, lane), values.subspan(first, piece_)));
  }
}

Expr Patch::remember(const Key& key, const std::function<Expr()>& make) {
  if (!known_.contains(key)) {
    const Expr value = make();
    known_[key] = let(setup_, "own", value);
  }
  return known_.at(key);
}

Expr Patch::position(int dimension, int at) {
  return remember({'p', {dimension, at}, {}}, [&] {
    const Expr plain = station_.corner[dimension] + at;
    return is_calm_ ? plain : frame_.wrap(dimension, plain);
  });
}

// One register then serves where a test for each cell would want more than a GPU has.
Expr Patch::make_mask(const std::function<Expr(int, int)>& test, bool needs_both) {
  const Tiling& tiling = frame_.tiling;
  int64_t first_column = 0;
  Expr rows = bits(0, 0);
  for (int row = 0; row < tiling.rows; row++) {
    rows = binary(Op::BitOr, rows,
                  select(test(kY, row), bits(row * tiling.width, tiling.width), bits(0, 0)));
    first_column |= int64_t{1} << (row * tiling.width);
  }
  Expr columns = bits(0, 0);
  for (int column = 0; column < tiling.width; column++) {
    columns =
        binary(Op::BitOr, columns,
               select(test(kX, column), integer(first_column << column, Type::U32), bits(0, 0)));
  }
  return binary(needs_both ? Op::BitAnd : Op::BitOr, rows, columns);
}

Expr Patch::has_any(const Expr& mask, int row, int column, int count) const {
  return cast(Type::Bool,
              binary(Op::BitAnd, mask, bits(row * frame_.tiling.width + column, count)));
}

Expr Patch::find_rim(const Margins& margins, const Expr& plane, Block& block) {
  if (is_calm_) {
    return bits(0, 0);
  }
  const auto is_near = [&](int d, const Expr& cell) {
    return any_of(frame_.is_near_edge(d, margins.low[d], cell),
                  frame_.is_near_edge(d, -margins.high[d], cell));
  };
  const Expr usual = remember({'r', margins.low, margins.high}, [&] {
    return make_mask([&](int d, int at) { return is_near(d, position(d, at)); }, false);
  });
  return let(block, "rim", pinned(select(is_near(kZ, plane), bits(0, 32), usual)));
}

// The columns that never lie in the rim share one test.
Expr Patch::is_in_rim(const Margins& margins, const Expr& rim, int row, int column) const {
  const auto is_inner = [&](int at) {
    return !frame_.may_be_near_edge(margins.low[kX], at) &&
           !frame_.may_be_near_edge(-margins.high[kX], at);
  };
  int alike = is_inner(column) ? 0 : column;
  while (alike < column && !is_inner(alike)) {
    alike++;
  }
  return has_any(rim, row, alike, 1);
}

// Within a plane.
Expr Patch::offset(int slot, int row, int column, bool confines_row) {
  const int grain = frame_.fit.grains[slot];
  const Offset form = {frame_.pass.slots[slot].layout, grain, confines_row ? 1 : 0};
  return remember({'o', form, {0, row, column}}, [&] {
    const Expr y = station_.corner[kY] + row;
    const Expr x = station_.corner[kX] + column;
    return frame_.coordinate(frame_.along(slot, kY, confines_row ? frame_.confine(kY, y) : y) +
                             frame_.along(slot, kX, is_calm_ ? x : frame_.confine(kX, x, grain)));
  });
}

void Patch::bring(int node, const Expr& plane, bool confines_rows, const Receiver& receive,
                  Block& block) {
  const Node& source = frame_.pass.nodes[node];
  const Tiling& tiling = frame_.tiling;
  const Margins& reach = frame_.pipeline.nodes[node].reach;
  // A plane beyond those that are needed would cost traffic, and one already loaded does not.
  const Expr needed = minimum(maximum(plane, station_.low[kZ] - reach.low[kZ]),
                              station_.high[kZ] + (reach.high[kZ] - 1));
  const Expr z = let(block, "plane", is_calm_ ? needed : frame_.confine(kZ, needed));
  const bool lies_unwrapped = frame_.fit.is_slab && frame_.pass.wraps[kZ];
  const Expr start =
      let(block, "start", frame_.along(source.slot, kZ, lies_unwrapped ? needed : z));
  Expr wanted = source.is_rim ? find_rim(source.margins, z, block) : nullptr;
  if (!is_calm_ && !confines_rows && frame_.pass.rank == 3) {
    const Expr present = remember({'g', {}, {}}, [&] {
      return make_mask(
          [&](int d, int at) {
            return frame_.pass.wraps[d] ? boolean(true) : less(position(d, at), frame_.extent(d));
          },
          true);
    });
    wanted = let(block, "wanted", pinned(wanted ? binary(Op::BitAnd, wanted, present) : present));
  }
  const int grain = frame_.fit.grains[source.slot];
  const bool is_regular = is_calm_ || !confines_rows;
  for (int column = 0; column < tiling.width; column += grain) {
    Expr first;
    for (int row = 0; row < tiling.rows; row++) {
      if (row == 0 || !is_regular) {
        first = let(block, "first",
                    pinned(start + wide(offset(source.slot, row, column, !is_regular))));
      }
      const Expr index = first + frame_.along(source.slot, kY, integer(is_regular ? row : 0));
      append_if(block, wanted ? has_any(wanted, row, column, grain) : boolean(true),
                {receive(row, column, index)});
    }
  }
}

void Patch::load_plane(int node, const Expr& plane, std::span<const Variable> cells, Block& block) {
  const Node& source = frame_.pass.nodes[node];
  for (const Variable& cell : source.is_rim ? cells : cells.first(0)) {
    block.push_back(assign(cell, integer(0, source.type)));
  }
  const auto receive = [&](int row, int column, const Expr& index) {
    return load_piece(
        cells.subspan(row * frame_.tiling.width + column, frame_.fit.grains[source.slot]),
        frame_.pointer(source.slot), index);
  };
  bring(node, plane, true, receive, block);
}

void Patch::fetch_plane(int node, const Expr& plane, const Shelf& shelf, const Expr& slot,
                        Block& block) {
  const Node& source = frame_.pass.nodes[node];
  const auto receive = [&](int row, int column, const Expr& index) {
    Stmt fetch = simple_stmt(StmtKind::Fetch);
    fetch.variable = shelf.pointer();
    fetch.index = shelf.index(slot, row, column, station_.lane);
    fetch.value = load(frame_.pointer(source.slot), index);
    fetch.end = integer(frame_.fit.grains[source.slot]);
    return fetch;
  };
  bring(node, plane, frame_.pass.wraps[kY], receive, block);
}

Destination Patch::find_destination(const Output& output, const Expr& plane, Block& block) {
  const auto is_stored = [&](int d, const Expr& cell) {
    const int low = output.margins.low[d];
    const int high = output.margins.high[d];
    return is_within(
        cell, low > 0 ? maximum(station_.low[d], frame_.number(low)) : station_.low[d],
        high > 0 ? minimum(station_.high[d], frame_.extent(d) - high) : station_.high[d]);
  };
  const Expr usual = remember({'s', output.margins.low, output.margins.high}, [&] {
    return make_mask([&](int d, int at) { return is_stored(d, station_.corner[d] + at); }, true);
  });
  const Expr own = remember({'t', {frame_.pass.slots[output.slot].layout}, {}}, [&] {
    return frame_.coordinate(frame_.along(output.slot, kY, station_.corner[kY])) +
           station_.corner[kX];
  });
  return {let(block, "stored", pinned(select(is_stored(kZ, plane), usual, bits(0, 0)))),
          let(block, "first", pinned(frame_.along(output.slot, kZ, plane) + wide(own)))};
}

void Patch::store_row(const Output& output, const Destination& destination, int row,
                      std::span<const Expr> values, Block& block) {
  const int slot = output.slot;
  const int width = frame_.tiling.width;
  const int grain = frame_.fit.grains[slot];
  const Expr& stored = destination.cells;
  const Expr first = destination.first + frame_.along(slot, kY, integer(row));
  const auto store_pieces = [&](int length, bool is_tested) {
    Block stores;
    for (int column = 0; column < width; column += length) {
      append_if(stores, is_tested ? has_any(stored, row, column, 1) : boolean(true),
                {store_piece(frame_.pointer(slot), first + column, values.subspan(column, length),
                             frame_.tiling.streams)});
    }
    return stores;
  };
  if (is_calm_ || (output.margins.low[kX] % grain == 0 && output.margins.high[kX] % grain == 0)) {
    return append(block, store_pieces(grain, true));
  }
  const Expr all = bits(row * width, width);
  Stmt partial = if_then(has_any(stored, row, 0, width), store_pieces(1, true));
  partial.is_rare = true;
  block.push_back(
      if_then(equal(binary(Op::BitAnd, stored, all), all), store_pieces(grain, false), {partial}));
}

}  // namespace pp::compiler::stencil
