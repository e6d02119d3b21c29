// Time tiling on a CPU. A thread marches a tile through the grid, a few planes at a time, and keeps
// the last few of every node in rings that stay in its cache. Tiles overlap, so threads never wait
// for each other.
#include <algorithm>
#include <climits>

#include "schedule/builder.hpp"
#include "stencil/rings.hpp"
#include "stencil/schemes.hpp"

namespace pp::compiler::stencil {
namespace {

struct Span {
  Expr low;
  Expr high;
};

Stmt count_up(const Variable& counter, const Span& span, int64_t step, Block body, LoopHint hint) {
  Stmt loop = for_range(counter, span.low, span.high, integer(step), std::move(body));
  loop.hint = hint;
  return loop;
}

using Places = std::map<const ExprNode*, Offset>;  // of loads

// Puts assignments in the order of the last load that they need. Rows that are computed together
// then all use a value as soon as it is loaded, and it needs no register for long.
void order_by_loads(Block& block, const Places& places) {
  std::map<Variable, Offset> ranks;
  for (const Stmt& stmt : block) {
    Offset rank = {INT_MIN, 0, 0};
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
      const int64_t start = rings_.rings[rings_.seats[node].ring].start;
      pointers_.push_back(frame.add_scratch("ring", pass_.nodes[node].type, start));
    }
  }

  // Each thread has an equal share of all the tiles' planes, laid end to end.
  Block run() {
    Block body;
    const Expr depth = frame_.end_plane() - frame_.first_plane();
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
    const Expr first = let(work, "first", read(next) % depth + frame_.first_plane());
    own_[kZ] = {first, let(work, "last", minimum(frame_.end_plane(), first + end - read(next)))};
    const Expr band = let(work, "band", tile / across);
    own_[kY] = {let(work, "top", frame_.extent(kY) * band / down),
                let(work, "bottom", frame_.extent(kY) * (band + 1) / down)};
    const Expr left = let(work, "left", tile % across * width);
    own_[kX] = {left, let(work, "right", minimum(left + width, frame_.extent(kX)))};
    const Variable turn = make_variable("turn", Type::I64);
    const Span turns = {integer(0), own_[kZ].high - first + frame_.pipeline.warm_up()};
    work.push_back(count_up(turn, turns, tiling_.planes, take_turns(read(turn)), LoopHint::None));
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

  Expr plane_of(int node, const Expr& turn) const {
    return own_[kZ].low + turn + (frame_.pipeline.first_turn - frame_.pipeline.nodes[node].lag);
  }

  // The index in the node's ring of what would be its cell (0, 0), in the plane of that age.
  Expr ring_origin(int node, const Expr& turn, int age, Block& block) const {
    const Rings::Seat& seat = rings_.seats[node];
    const int slots = rings_.rings[seat.ring].planes;
    const Expr slot = wide(cast(Type::U64, turn + (slots - seat.behind - age)) % slots);
    return let(block, "origin",
               group() * (rings_.bytes / size_of(pass_.nodes[node].type)) + slot * rings_.plane +
                   (integer(frame_.pipeline.halo.low[kY]) - own_[kY].low) * rings_.pitch +
                   rings_.left - own_[kX].low);
  }

  // Each node makes the planes of several turns together.
  Block take_turns(const Expr& first) {
    Block block;
    for (int node = 0; node < std::ssize(pass_.nodes); node++) {
      if (pass_.nodes[node].is_rim) {
        continue;
      }
      const Span planes = needed(node, kZ);
      if (!pass_.nodes[node].is_source()) {
        append_if(block,
                  is_within(plane_of(node, first), planes.low - (tiling_.planes - 1), planes.high),
                  compute(node, first));
      }
      const Variable each = make_variable("turn", Type::I64);
      const Expr turn = read(each);
      Block work;
      const Expr plane = let(work, "plane", plane_of(node, turn));
      append_if(work, is_within(plane, planes.low, planes.high),
                pass_.nodes[node].is_source() ? copy_in(node, turn, plane)
                                              : mend_edges(node, turn, plane));
      for (const Output& output : pass_.outputs) {
        if (output.node == node) {
          const Span stored = stored_span(output, kZ);
          append_if(work, is_within(plane, stored.low, stored.high), copy_out(output, turn, plane));
        }
      }
      block.push_back(
          count_up(each, {first, first + tiling_.planes}, 1, std::move(work), LoopHint::Rolled));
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
  Block copy_in(int node, const Expr& turn, const Expr& plane) {
    const int slot = pass_.nodes[node].slot;
    const Variable row = make_variable("row", Type::I64);
    const Variable from = make_variable("from", Type::I64);
    const Variable cell = make_variable("cell", Type::I64);
    Block block;
    const Expr origin = ring_origin(node, turn, 0, block);
    const Span columns = needed(node, kX, block);
    const Span rows = needed(node, kY, block);
    Block run = {if_then(at_most(columns.high, read(from)), {simple_stmt(StmtKind::Break)})};
    const Expr x = let(run, "x", frame_.wrap(kX, read(from)));
    const Expr length =
        let(run, "length", minimum(columns.high - read(from), frame_.extent(kX) - x));
    const Expr source =
        let(run, "source",
            row_start(slot, frame_.stored_plane(plane), frame_.wrap(kY, read(row))) +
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

  Block copy_out(const Output& output, const Expr& turn, const Expr& plane) {
    const Variable row = make_variable("row", Type::I64);
    const Variable x = make_variable("x", Type::I64);
    Block block;
    const Expr origin = ring_origin(output.node, turn, 0, block);
    const Span columns = stored_span(output, kX);
    const Span own = {let(block, "low", columns.low), let(block, "high", columns.high)};
    const auto copy_at = [&](const Expr& cell) {
      return store(frame_.pointer(output.slot), row_start(output.slot, plane, read(row)) + cell,
                   load(pointers_[output.node], origin + read(row) * rings_.pitch + cell));
    };
    Stmt copy = count_up(x, own, 1, {copy_at(read(x))}, LoopHint::Simd);
    if (tiling_.streams) {
      copy = copy_at(own.low);
      copy.kind = StmtKind::StreamCopy;
      copy.end = maximum(own.high - own.low, integer(0));
    }
    block.push_back(count_up(row, stored_span(output, kY), 1, {copy}, LoopHint::Rolled));
    return block;
  }

  // Which edges a stretch of code allows for. Along x, `column` may be known to be so many cells
  // from one: positive from the low edge, negative from the high one, and the outermost is 1 or -1.
  struct Care {
    bool of_rows = false;
    int column = 0;
    bool of_columns = false;
    bool is_outside = false;  // all its cells are known to be
  };

  // Cells above and behind each other, which share their loads.
  struct Stack {
    Expr plane;
    Expr row;
    int planes = 1;
    int rows = 1;
  };

  // Of the stack that is `along` from `first`. What does not depend on the former goes `before`.
  Block compute_cells(int node, const Stack& stack, const Expr& first, const Expr& along, Care care,
                      Block& before) {
    const Expr x = first + along;
    const int count = stack.planes * stack.rows;
    std::map<std::pair<int, int>, Variable> lines;  // by node and age
    Places places;
    const Node& own = pass_.nodes[node];
    const auto position = [&](int d, int cell) {
      return frame_.wrap(d, d == kZ   ? stack.plane + cell / stack.rows
                            : d == kY ? stack.row + cell % stack.rows
                                      : x);
    };
    const auto is_near = [&](int d, int64_t amount) {
      if (d == kX && care.column * amount > 0) {
        return boolean(std::abs(care.column) <= std::abs(amount));
      }
      const bool cares = d == kX ? care.of_columns : care.of_rows;
      return cares ? frame_.is_near_edge(d, amount, position(d, 0)) : boolean(false);
    };
    const auto at = [&](int subject, const Offset& offset, int cell) {
      const Offset place = offset + Offset{cell / stack.rows, cell % stack.rows, 0};
      const int age = age_of(subject, node, place[kZ]);
      Variable& pointer = lines[{subject, age}];
      if (!pointer) {
        pointer = make_pointer("row", pass_.nodes[subject].type);
        before.push_back(assign(
            pointer, address(pointers_[subject],
                             origins_.at({subject, age}) + stack.row * rings_.pitch + first)));
      }
      const Expr element = load(pointer, along + (place[kY] * rings_.pitch + place[kX]));
      places[element.get()] = place;
      return element;
    };
    Block block;
    std::vector<Expr> values = frame_.expand(node, count, block, [&](const Term& leaf, int cell) {
      return leaf.kind == TermKind::Tap    ? at(leaf.subject, leaf.offset, cell)
             : leaf.kind == TermKind::Edge ? is_near(leaf.subject, leaf.amount)
                                           : frame_.locate(leaf, position(leaf.subject, cell));
    });
    Expr is_outside = boolean(care.is_outside);
    for (const int d : kDimensions) {
      is_outside = any_of(any_of(is_outside, is_near(d, own.margins.low[d])),
                          is_near(d, -own.margins.high[d]));
    }
    if (!is_constant(is_outside, 0)) {
      const Node& outside = pass_.nodes[own.outside];
      const Expr kept =
          outside.is_rim
              ? load(frame_.pointer(outside.slot),
                     row_start(outside.slot, frame_.stored_plane(stack.plane), position(kY, 0)) +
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
  Block compute_rows(int node, const Stack& stack, const Span& columns, Care care) {
    const Variable cell = make_variable("cell", Type::I64);
    const Expr whole = integer(-tiling_.width);
    const Expr low = binary(Op::BitAnd, columns.low, whole);
    const Expr length = binary(Op::BitAnd, columns.high - low + (tiling_.width - 1), whole);
    Block block;
    Block body = compute_cells(node, stack, low, read(cell), care, block);
    block.push_back(count_up(cell, {integer(0), length}, 1, std::move(body), LoopHint::Simd));
    return block;
  }

  int age_of(int subject, int reader, int offset) const {
    return frame_.pipeline.nodes[reader].lag - offset - frame_.pipeline.nodes[subject].lag;
  }

  Block find_origins(int node, const Expr& turn, int planes) {
    Block block;
    origins_.clear();
    std::vector<Term> taps = pass_.taps(node);
    taps.push_back({.subject = node});
    for (const Term& tap : taps) {
      for (int plane = 0; plane < planes && !pass_.nodes[tap.subject].is_rim; plane++) {
        const int age = age_of(tap.subject, node, tap.offset[kZ] + plane);
        if (!origins_.contains({tap.subject, age})) {
          origins_[{tap.subject, age}] = ring_origin(tap.subject, turn, age, block);
        }
      }
    }
    return block;
  }

  // All cells, as if no edge were near. Whole stacks may take in cells that nothing needs, whose
  // taps are stale. That is harmless, since no operation of a sweep can trap.
  Block compute(int node, const Expr& turn) {
    Block block = find_origins(node, turn, tiling_.planes);
    const Span rows = needed(node, kY, block);
    const Span columns = needed(node, kX, block);
    const Variable row = make_variable("row", Type::I64);
    const Stack stack = {plane_of(node, turn), read(row), tiling_.planes, tiling_.rows};
    Block usual = compute_rows(node, stack, columns, {});
    block.push_back(count_up(row, rows, tiling_.rows, std::move(usual), LoopHint::Rolled));
    return block;
  }

  // The cells of one plane that are near an edge, anew.
  Block mend_edges(int node, const Expr& turn, const Expr& plane) {
    Block block = find_origins(node, turn, 1);
    const Span rows = needed(node, kY, block);
    const Span columns = needed(node, kX, block);
    const Variable row = make_variable("row", Type::I64);
    const Margins edges = pass_.edges(node);
    const Margins& margins = pass_.nodes[node].margins;
    Care care = {.of_rows = true, .is_outside = true};
    Expr is_near = boolean(false);
    for (const int d : {kZ, kY}) {
      care.is_outside &= edges.low[d] == margins.low[d] && edges.high[d] == margins.high[d];
      const Expr cell = frame_.wrap(d, d == kZ ? plane : read(row));
      is_near = any_of(is_near, any_of(frame_.is_near_edge(d, edges.low[d], cell),
                                       frame_.is_near_edge(d, -edges.high[d], cell)));
    }
    if (!is_constant(is_near)) {
      const Block again = compute_rows(node, {plane, read(row)}, columns, care);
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
        compute_cells(node, {plane, read(row)}, read(x), integer(0), {true, column, true}, each);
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
  std::array<Span, 3> own_;

  std::map<std::pair<int, int>, Expr> origins_;  // by node and age
};

}  // namespace

Block map_caches(Frame& frame) {
  return Marcher(frame).run();
}

}  // namespace pp::compiler::stencil
