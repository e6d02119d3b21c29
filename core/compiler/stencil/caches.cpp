// Time tiling on a CPU. A thread marches a tile through the planes, and keeps the last few planes
// of every node in rings that stay in its cache. Tiles overlap, so threads never wait for each
// other.
#include <algorithm>
#include <climits>

#include "schedule/builder.hpp"
#include "stencil/schemes.hpp"

namespace pp::compiler::stencil {
namespace {

constexpr int64_t kPageBytes = 4096;

// Rows start at multiples of the tiling's width, and have spare cells on either side for the taps
// of those that round a row up.
struct Rings {
  Rings(const Prepared& prepared, const Tiling& tiling) {
    const Pipeline& pipeline = prepared.pipeline;
    const auto whole = [&](int cells) { return ceil_by(cells, tiling.width) * tiling.width; };
    const Margins& halo = pipeline.halo;
    left = whole(halo.low[kX]);
    pitch = left + tiling.across + whole(halo.high[kX]);
    // An odd count of lines spreads a column over the cache's sets.
    pitch += pitch / tiling.width % 2 == 0 ? tiling.width : 0;
    const int rows =
        prepared.pass.rank == 3 ? halo.low[kY] + tiling.down + halo.high[kY] + tiling.rows - 1 : 1;
    plane = pitch * rows;
    for (size_t number = 0; number < pipeline.nodes.size(); number++) {
      const Node& node = prepared.pass.nodes[number];
      starts.push_back(bytes + kGuardBytes);
      bytes += node.is_rim ? 0 : (pipeline.nodes[number].oldest + 1) * plane * size_of(node.type);
      bytes = ceil_by(bytes, kLineBytes) * kLineBytes;
    }
    bytes = ceil_by(bytes + 2 * kGuardBytes, kPageBytes) * kPageBytes;
  }

  static constexpr int64_t kGuardBytes = 2048;

  int64_t left = 0;
  int64_t pitch = 0;
  int64_t plane = 0;
  std::vector<int64_t> starts;  // in bytes
  int64_t bytes = 0;
};

struct Span {
  Expr low;
  Expr high;
};

Stmt count_up(const Variable& counter, const Span& span, int64_t step, Block body, LoopHint hint) {
  Stmt loop = for_range(counter, span.low, span.high, integer(step), std::move(body));
  loop.hint = hint;
  return loop;
}

// The row and the column of each load.
using Places = std::map<const ExprNode*, std::pair<int, int>>;

// Puts assignments in the order of the last load that they need. Rows that are computed together
// then all use a value as soon as it is loaded, and it needs no register for long.
void order_by_loads(Block& block, const Places& places) {
  std::map<Variable, std::pair<int, int>> ranks;
  for (const Stmt& stmt : block) {
    std::pair rank = {INT_MIN, 0};
    for_each_node(stmt.value, [&](const Expr& node) {
      rank = std::max(rank, places.contains(node.get())      ? places.at(node.get())
                            : ranks.contains(node->variable) ? ranks.at(node->variable)
                                                             : rank);
    });
    ranks[stmt.variable] = rank;
  }
  std::ranges::stable_sort(block, {}, [&](const Stmt& stmt) { return ranks.at(stmt.variable); });
}

class Marcher {
 public:
  explicit Marcher(Frame& frame)
      : frame_(frame),
        pass_(frame.pass),
        tiling_(frame.tiling),
        rings_(frame.prepared, frame.tiling) {
    for (size_t node = 0; node < pass_.nodes.size(); node++) {
      pointers_.push_back(frame.add_scratch("ring", pass_.nodes[node].type, rings_.starts[node]));
    }
    computed_ = std::ssize(pass_.nodes) - std::ranges::count_if(pass_.nodes, &Node::is_source);
  }

  // Each thread has an equal share of all the tiles' planes, laid end to end.
  Block run() {
    Block body;
    const Expr depth = frame_.extent(kZ);
    const Expr across = let(body, "across", frame_.tiles(kX));
    const Expr down = let(body, "down", frame_.tiles(kY));
    const Expr total = let(body, "total", across * down * depth);
    const Expr end = let(body, "end", total * (group() + 1) / frame_.pieces());
    const Expr width =
        let(body, "width", ceil_divide(frame_.extent(kX), across * tiling_.width) * tiling_.width);
    const Variable next = make_variable("next", Type::I64);
    body.push_back(assign(next, total * group() / frame_.pieces()));

    Block work = {if_then(at_most(end, read(next)), {simple_stmt(StmtKind::Break)})};
    const Expr tile = let(work, "tile", read(next) / depth);
    const Expr first = let(work, "first", read(next) % depth);
    own_[kZ] = {first, let(work, "last", minimum(depth, first + end - read(next)))};
    const Expr band = let(work, "band", tile / across);
    own_[kY] = {let(work, "top", frame_.extent(kY) * band / down),
                let(work, "bottom", frame_.extent(kY) * (band + 1) / down)};
    const Expr left = let(work, "left", tile % across * width);
    own_[kX] = {left, let(work, "right", minimum(left + width, frame_.extent(kX)))};
    const Variable turn = make_variable("turn", Type::I64);
    turn_ = read(turn);
    work.push_back(for_count(turn, own_[kZ].high - first + frame_.pipeline.warm_up(), take_turn()));
    work.push_back(assign(next, read(next) + own_[kZ].high - first));
    body.push_back(while_true(std::move(work)));
    return body;
  }

 private:
  Span needed(int node, int d) const {
    const Margins& reach = frame_.pipeline.nodes[node].reach;
    const Span span = {own_[d].low - reach.low[d], own_[d].high + reach.high[d]};
    return pass_.wraps[d]
               ? span
               : Span{maximum(span.low, integer(0)), minimum(span.high, frame_.extent(d))};
  }

  Span needed(int node, int d, Block& block) const {
    const Span span = needed(node, d);
    return has_dimension(pass_.rank, d)
               ? Span{let(block, "low", span.low), let(block, "high", span.high)}
               : Span{integer(0), integer(1)};
  }

  Expr plane_of(int node) const {
    return own_[kZ].low + turn_ + (frame_.pipeline.first_turn - frame_.pipeline.nodes[node].lag);
  }

  // The index in the node's ring of what would be its cell (0, 0), in the plane of that age.
  Expr ring_origin(int node, int age, Block& block) const {
    const int slots = frame_.pipeline.nodes[node].oldest + 1;
    const Expr slot = wide(cast(Type::U64, turn_ + (slots - age)) % slots);
    return let(block, "origin",
               group() * (rings_.bytes / size_of(pass_.nodes[node].type)) + slot * rings_.plane +
                   (integer(frame_.pipeline.halo.low[kY]) - own_[kY].low) * rings_.pitch +
                   rings_.left - own_[kX].low);
  }

  Block take_turn() {
    Block block;
    for (int node = 0; node < std::ssize(pass_.nodes); node++) {
      if (pass_.nodes[node].is_rim) {
        continue;
      }
      const Expr plane = let(block, "plane", plane_of(node));
      const Span planes = needed(node, kZ);
      append_if(block, is_within(plane, planes.low, planes.high),
                pass_.nodes[node].is_source() ? copy_in(node, plane) : compute(node, plane));
      for (const Output& output : pass_.outputs) {
        if (output.node == node) {
          const Span stored = stored_span(output, kZ);
          append_if(block, is_within(plane, stored.low, stored.high), copy_out(output, plane));
        }
      }
    }
    return block;
  }

  Span stored_span(const Output& output, int d) const {
    return {maximum(own_[d].low, integer(output.margins.low[d])),
            minimum(own_[d].high, frame_.extent(d) - output.margins.high[d])};
  }

  Expr row_start(int slot, const Expr& plane, const Expr& row) const {
    return frame_.along(slot, kZ, plane) + frame_.along(slot, kY, row);
  }

  // A row that wraps comes in several runs.
  Block copy_in(int node, const Expr& plane) {
    const int slot = pass_.nodes[node].slot;
    const Variable row = make_variable("row", Type::I64);
    const Variable from = make_variable("from", Type::I64);
    const Variable cell = make_variable("cell", Type::I64);
    Block block;
    const Expr origin = ring_origin(node, 0, block);
    const Span columns = needed(node, kX, block);
    const Span rows = needed(node, kY, block);
    Block run = {if_then(at_most(columns.high, read(from)), {simple_stmt(StmtKind::Break)})};
    const Expr x = let(run, "x", frame_.wrap(kX, read(from)));
    const Expr length =
        let(run, "length", minimum(columns.high - read(from), frame_.extent(kX) - x));
    const Expr source = let(run, "source",
                            row_start(slot, frame_.wrap(kZ, plane), frame_.wrap(kY, read(row))) +
                                frame_.along(slot, kX, x));
    const Expr target = let(run, "target", origin + read(row) * rings_.pitch + read(from));
    run.push_back(
        count_up(cell, {integer(0), length}, 1,
                 {store(pointers_[node], target + read(cell),
                        load(frame_.pointer(slot), source + frame_.along(slot, kX, read(cell))))},
                 LoopHint::Simd));
    run.push_back(assign(from, read(from) + length));
    block.push_back(count_up(row, rows, 1, {assign(from, columns.low), while_true(std::move(run))},
                             LoopHint::Rolled));
    return block;
  }

  Block copy_out(const Output& output, const Expr& plane) {
    const Variable row = make_variable("row", Type::I64);
    const Variable x = make_variable("x", Type::I64);
    Block block;
    const Expr origin = ring_origin(output.node, 0, block);
    const Span columns = stored_span(output, kX);
    const Span own = {let(block, "low", columns.low), let(block, "high", columns.high)};
    const Stmt copy =
        store(frame_.pointer(output.slot), row_start(output.slot, plane, read(row)) + read(x),
              load(pointers_[output.node], origin + read(row) * rings_.pitch + read(x)));
    block.push_back(count_up(row, stored_span(output, kY), 1,
                             {count_up(x, own, 1, {copy}, LoopHint::Simd)}, LoopHint::Rolled));
    return block;
  }

  // Each computed node asks for its share of what the next turn will copy, so that memory works
  // while the core does.
  Block prefetch(const Expr& row, int count) const {
    Block block;
    const auto ask = [&](int node, int slot, int turns) {
      const Variable x = make_variable("x", Type::I64);
      const int64_t line = kLineBytes / size_of(pass_.nodes[node].type);
      const Expr length =
          ceil_divide(own_[kX].high - own_[kX].low, integer(computed_ * line)) * line;
      const Expr low = own_[kX].low + length * sharer_;
      Block hints;
      for (int i = 0; i < count; i++) {
        hints.push_back(simple_stmt(StmtKind::Prefetch));
        hints.back().value =
            load(frame_.pointer(slot), row_start(slot, plane_of(node) + turns, row + i) + read(x));
      }
      if (pass_.slots[slot].varies[kX] && pass_.slots[slot].varies[kZ]) {
        block.push_back(count_up(x, {low, low + length}, line, std::move(hints), LoopHint::Rolled));
      }
    };
    for (int node = 0; node < std::ssize(pass_.nodes) && tiling_.ahead > 0; node++) {
      if (pass_.nodes[node].is_source() && !pass_.nodes[node].is_rim) {
        ask(node, pass_.nodes[node].slot, tiling_.ahead);
      }
    }
    for (const Output& output : tiling_.ahead > 0 ? pass_.outputs : std::vector<Output>()) {
      ask(output.node, output.slot, tiling_.ahead - 1);
    }
    return block;
  }

  // Which edges a stretch of code allows for. Along x, `column` may be known to be so many cells
  // from one: positive from the low edge, negative from the high one, and the outermost is 1 or -1.
  struct Care {
    bool of_rows = false;
    int column = 0;
    bool of_columns = false;
  };

  // Of the cell that is `along` from `first`. What does not depend on the former goes `before`.
  Block compute_cells(int node, const Expr& plane, const Expr& row, int count, const Expr& first,
                      const Expr& along, Care care, Block& before) {
    const Expr x = first + along;
    std::map<std::pair<int, int>, Variable> lines;  // by node and age
    Places places;
    const Node& own = pass_.nodes[node];
    const auto position = [&](int d, int cell) {
      return frame_.wrap(d, d == kZ ? plane : d == kY ? row + cell : x);
    };
    const auto is_near = [&](int d, int64_t amount) {
      if (d == kX && care.column * amount > 0) {
        return boolean(std::abs(care.column) <= std::abs(amount));
      }
      const bool cares = d == kX ? care.of_columns : care.of_rows;
      return cares ? frame_.is_near_edge(d, amount, position(d, 0)) : boolean(false);
    };
    const auto at = [&](int subject, const Offset& offset, int cell) {
      const std::vector<Timing>& timings = frame_.pipeline.nodes;
      const int age = timings[node].lag - offset[kZ] - timings[subject].lag;
      Variable& pointer = lines[{subject, age}];
      if (!pointer) {
        pointer = make_pointer("row", pass_.nodes[subject].type);
        before.push_back(assign(
            pointer,
            address(pointers_[subject], origins_.at({subject, age}) + row * rings_.pitch + first)));
      }
      const Expr element = load(pointer, along + ((cell + offset[kY]) * rings_.pitch + offset[kX]));
      places[element.get()] = {cell + offset[kY], offset[kX]};
      return element;
    };
    Block block;
    std::vector<Expr> values = frame_.expand(node, count, block, [&](const Term& leaf, int cell) {
      return leaf.kind == TermKind::Tap    ? at(leaf.subject, leaf.offset, cell)
             : leaf.kind == TermKind::Edge ? is_near(leaf.subject, leaf.amount)
                                           : frame_.locate(leaf, position(leaf.subject, cell));
    });
    Expr is_outside = boolean(false);
    for (const int d : kDimensions) {
      is_outside = any_of(any_of(is_outside, is_near(d, own.margins.low[d])),
                          is_near(d, -own.margins.high[d]));
    }
    if (!is_constant(is_outside, 0)) {
      const Node& outside = pass_.nodes[own.outside];
      const Expr kept = outside.is_rim
                            ? load(frame_.pointer(outside.slot),
                                   row_start(outside.slot, position(kZ, 0), position(kY, 0)) +
                                       frame_.confine(kX, x))
                            : at(own.outside, {}, 0);
      values[0] = select(is_outside, kept, values[0]);
    }
    for (Expr& value : values) {
      value = let(block, "value", value);
    }
    order_by_loads(block, places);
    for (int cell = 0; cell < count; cell++) {
      const Expr element = at(node, {}, cell);
      block.push_back(store(element->variable, element->operands[0], values[cell]));
    }
    return block;
  }

  // Whole vectors only, so that the C compiler writes no remainder loop.
  Block compute_rows(int node, const Expr& plane, const Expr& row, int count, const Span& columns,
                     Care care) {
    const Variable cell = make_variable("cell", Type::I64);
    const Expr whole = integer(-tiling_.width);
    const Expr low = binary(Op::BitAnd, columns.low, whole);
    const Expr length = binary(Op::BitAnd, columns.high - low + (tiling_.width - 1), whole);
    Block block;
    Block body = compute_cells(node, plane, row, count, low, read(cell), care, block);
    block.push_back(count_up(cell, {integer(0), length}, 1, std::move(body), LoopHint::Simd));
    return block;
  }

  // All cells as if no edge were near, and then again those where one is.
  Block compute(int node, const Expr& plane) {
    Block block;
    origins_ = {{{node, 0}, ring_origin(node, 0, block)}};
    for (const Term& tap : pass_.taps(node)) {
      const std::vector<Timing>& timings = frame_.pipeline.nodes;
      const int age = timings[node].lag - tap.offset[kZ] - timings[tap.subject].lag;
      if (!origins_.contains({tap.subject, age})) {
        origins_[{tap.subject, age}] = ring_origin(tap.subject, age, block);
      }
    }
    const Span rows = needed(node, kY, block);
    const Span columns = needed(node, kX, block);
    const Variable row = make_variable("row", Type::I64);
    Block usual = prefetch(read(row), tiling_.rows);
    append(usual, compute_rows(node, plane, read(row), tiling_.rows, columns, {}));
    block.push_back(count_up(row, rows, tiling_.rows, std::move(usual), LoopHint::Rolled));
    sharer_++;

    const Margins edges = pass_.edges(node);
    Expr is_near = boolean(false);
    for (const int d : {kZ, kY}) {
      const Expr cell = frame_.wrap(d, d == kZ ? plane : read(row));
      is_near = any_of(is_near, any_of(frame_.is_near_edge(d, edges.low[d], cell),
                                       frame_.is_near_edge(d, -edges.high[d], cell)));
    }
    if (!is_constant(is_near)) {
      const Block again = compute_rows(node, plane, read(row), 1, columns, {.of_rows = true});
      block.push_back(count_up(row, rows, 1, {if_then(is_near, again)}, LoopHint::Rolled));
    }
    // Code for each column would grow with the cube of the radius, where taps bend at the edges.
    const std::vector<Term> bends = pass_.terms.leaves(pass_.nodes[node].value, TermKind::Edge);
    const int count = edges.low[kX] + edges.high[kX];
    if (count > 1 && std::ranges::count(bends, kX, &Term::subject) > 0) {
      const Variable number = make_variable("column", Type::I64);
      const Expr cell = read(number) + select(at_most(integer(edges.low[kX]), read(number)),
                                              frame_.extent(kX) - count, integer(0));
      block.push_back(count_up(number, {integer(0), integer(count)}, 1,
                               {compute_column(node, plane, rows, columns, cell, 0)},
                               LoopHint::Rolled));
      return block;
    }
    for (int column = -edges.high[kX]; column <= edges.low[kX]; column++) {
      if (column != 0) {
        const Expr cell = column > 0 ? integer(column - 1) : frame_.extent(kX) + column;
        block.push_back(compute_column(node, plane, rows, columns, cell, column));
      }
    }
    return block;
  }

  // A tile that wraps may hold the column more than once.
  Stmt compute_column(int node, const Expr& plane, const Span& rows, const Span& columns,
                      const Expr& cell, int column) {
    const Variable x = make_variable("x", Type::I64);
    const Variable row = make_variable("row", Type::I64);
    const Expr width = frame_.extent(kX);
    const Expr first = pass_.wraps[kX] ? columns.low + frame_.wrap(kX, cell - columns.low) : cell;
    Block each;
    Block value =
        compute_cells(node, plane, read(row), 1, read(x), integer(0), {true, column, true}, each);
    append(each, std::move(value));
    Block work;
    append_if(work, at_most(columns.low, read(x)),
              {count_up(row, rows, 1, std::move(each), LoopHint::Rolled)});
    Stmt loop = for_range(x, first, columns.high, width, std::move(work));
    loop.hint = LoopHint::Rolled;
    return loop;
  }

  Frame& frame_;
  const Pass& pass_;
  const Tiling& tiling_;
  Rings rings_;
  std::vector<Variable> pointers_;
  int64_t computed_ = 0;
  int64_t sharer_ = 0;  // the computed nodes so far
  std::array<Span, 3> own_;
  Expr turn_;
  std::map<std::pair<int, int>, Expr> origins_;  // by node and age
};

}  // namespace

int64_t count_ring_bytes(const Prepared& prepared, const Tiling& tiling) {
  return Rings(prepared, tiling).bytes;
}

Block map_caches(Frame& frame) {
  return Marcher(frame).run();
}

}  // namespace pp::compiler::stencil
