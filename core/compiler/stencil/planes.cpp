// Temporal blocking on a GPU. A group marches a tile through the planes, and in each turn every
// node makes one plane from those that the lanes hold of earlier nodes. Tiles overlap, so that
// groups never wait for each other; what they compute near their sides is wrong, and is not stored.
#include <algorithm>
#include <utility>

#include "schedule/builder.hpp"
#include "stencil/exchange.hpp"
#include "stencil/patch.hpp"
#include "stencil/schemes.hpp"

namespace pp::compiler::stencil {
namespace {

using Row = std::vector<Expr>;
using Plane = std::vector<Variable>;

struct Shelves {
  Shelf arrivals;
  Shelf rows;
  Shelf cells;
};

class March {
 public:
  March(Frame& frame, const Exchange& exchange, const std::vector<Shelves>& shelves,
        const Station& station, bool is_calm)
      : frame_(frame),
        pass_(frame.pass),
        tiling_(frame.tiling),
        exchange_(exchange),
        shelves_(shelves),
        station_(station),
        is_calm_(is_calm),
        patch_(frame, station, is_calm, setup_) {}

  Block run() {
    const Pipeline& pipeline = frame_.pipeline;
    Expr first = station_.low[kZ] + pipeline.first_turn;
    first = pass_.wraps[kZ] ? first : maximum(first, frame_.number(pipeline.least_lag));
    first = let(setup_, "first", first);
    for (int node = 0; node < std::ssize(pass_.nodes); node++) {
      declare_planes(node);
    }
    for (int ahead = 0; ahead < tiling_.ahead; ahead++) {
      request_planes(first + ahead, ahead, frame_.number(ahead));
    }
    Block prologue = std::exchange(block_, {});
    const Variable trip = make_variable("trip", Type::I64);
    for (copy_ = 0; copy_ < tiling_.unroll; copy_++) {
      turn_ = let(block_, "turn", frame_.coordinate(read(trip)) * tiling_.unroll + copy_);
      take_turn(let(block_, "front", first + turn_));
    }
    const Expr turns = station_.high[kZ] + pipeline.last_lag - first;
    const Expr trips =
        let(prologue, "trips", wide(ceil_divide(turns, frame_.number(tiling_.unroll))));
    prologue.push_back(for_count(trip, trips, std::move(block_)));
    prologue.back().hint = LoopHint::Rolled;
    append(setup_, std::move(prologue));
    return std::move(setup_);
  }

 private:
  struct State {
    std::vector<Plane> past;      // from the last turn's back
    std::vector<Plane> arriving;  // of a source that is loaded into registers, from the next on
    Expr plane;                   // the rest is of this turn
    Expr rim;
    std::map<int, Row> rows;
  };

  bool is_brought(int node) const {
    return pass_.nodes[node].is_source() && !(is_calm_ && pass_.nodes[node].is_rim);
  }

  void declare_planes(int node) {
    const auto make_plane = [&] {
      return make_variables("cell", pass_.nodes[node].type, tiling_.rows * tiling_.width);
    };
    State& state = states_.emplace_back();
    while (std::ssize(state.past) < frame_.pipeline.nodes[node].oldest) {
      for (const Variable& cell : state.past.emplace_back(make_plane())) {
        setup_.push_back(assign(cell, integer(0, cell->type)));
      }
    }
    if (is_brought(node) && !shelves_[node].arrivals.pointer()) {
      state.arriving.resize(std::max(tiling_.ahead, 1));
      std::ranges::generate(state.arriving, make_plane);
    }
  }

  // Of a ring, in the turn that lies `ahead`.
  Expr slot(int slots, int ahead) const {
    if (tiling_.unroll % slots == 0) {
      return frame_.number(modulo(copy_ + ahead, slots));
    }
    return frame_.coordinate(cast(Type::U32, turn_ + modulo(ahead, slots)) % slots);
  }

  void request_planes(const Expr& front, int place, const Expr& arrival_slot) {
    bool has_fetched = false;
    for (int node = 0; node < std::ssize(pass_.nodes); node++) {
      const Expr plane = front - frame_.pipeline.nodes[node].lag;
      if (!states_[node].arriving.empty()) {
        patch_.load_plane(node, plane, states_[node].arriving[place], block_);
      } else if (is_brought(node)) {
        patch_.fetch_plane(node, plane, shelves_[node].arrivals, arrival_slot, block_);
        has_fetched = true;
      }
    }
    if (has_fetched) {
      block_.push_back(simple_stmt(StmtKind::Await));
      block_.back().value = integer(tiling_.ahead);
    }
  }

  void shift(std::span<const Variable> to, std::span<const Expr> from) {
    for (size_t i = 0; i < to.size(); i++) {
      block_.push_back(assign(to[i], from[i]));
    }
  }

  // `let` would give a variable that the turn's end changes.
  Row copy_of(std::span<const Expr> values) {
    const Plane cells = make_variables("cell", values[0]->type, static_cast<int>(values.size()));
    shift(cells, values);
    return read_all(cells);
  }

  void take_arrival(State& state) {
    for (int row = 0; row < tiling_.rows; row++) {
      state.rows[row] = copy_of(read_all(row_of(state.arriving[0], row)));
    }
    for (size_t i = 1; i < state.arriving.size(); i++) {
      shift(state.arriving[i - 1], read_all(state.arriving[i]));
    }
  }

  void begin_turn(const Expr& front) {
    if (tiling_.ahead == 0) {
      request_planes(front, 0, frame_.number(0));
    }
    nearby_.clear();
    destinations_.clear();
    for (int node = 0; node < std::ssize(pass_.nodes); node++) {
      State& state = states_[node];
      const Expr plane = front - frame_.pipeline.nodes[node].lag;
      state.rows.clear();
      state.plane = let(block_, "plane", is_calm_ ? plane : frame_.wrap(kZ, plane));
      if (pass_.nodes[node].outside >= 0) {
        state.rim = patch_.find_rim(pass_.nodes[node].margins, state.plane, block_);
      }
      if (!state.arriving.empty()) {
        take_arrival(state);
      }
    }
    if (tiling_.ahead > 0) {
      request_planes(front + tiling_.ahead, tiling_.ahead - 1,
                     slot(tiling_.ahead + 1, tiling_.ahead));
    }
    for (const Output& output : pass_.outputs) {
      destinations_.push_back(
          patch_.find_destination(output, front - frame_.pipeline.nodes[output.node].lag, block_));
    }
  }

  // Row by row within a phase, so that a row's new values can take the registers of its oldest.
  void take_turn(const Expr& front) {
    begin_turn(front);
    for (int phase = 0; phase <= exchange_.last_phase; phase++) {
      if (phase > 0 || exchange_.starts_with_barrier) {
        block_.push_back(barrier());
      }
      const auto count = static_cast<int>(pass_.nodes.size());
      for (int i = 0; i < tiling_.rows * count; i++) {
        // A running sum takes the registers of a plane that the next step's keeps in its rim.
        const int whole = phase == 1 && exchange_.last_phase == 1 ? count - 1 - i / tiling_.rows
                                                                  : i / tiling_.rows;
        if (const int node = is_patched() ? whole : i % count;
            exchange_.nodes[node].phase == phase) {
          make_row(node, is_patched() ? i % tiling_.rows : i / count);
        }
      }
    }
    for (int node = 0; node < std::ssize(pass_.nodes); node++) {
      std::vector<Plane>& past = states_[node].past;
      for (size_t age = past.size(); age > 1; age--) {
        shift(past[age - 1], read_all(past[age - 2]));
      }
      for (int row = 0; row < tiling_.rows && !past.empty(); row++) {
        shift(row_of(past[0], row), newest(node, row));
      }
    }
  }

  void make_row(int node, int row) {
    const Share& share = exchange_.nodes[node];
    if (!pass_.nodes[node].is_source()) {
      newest(node, row);
    }
    if (share.rows.contains(row)) {
      shelves_[node].rows.put(block_, slot(share.slots, 0), number_in(share.rows, row),
                              station_.lane, newest(node, row));
    }
    for (const std::pair<int, int>& cell : share.cells) {
      if (cell.first == row) {
        shelves_[node].cells.put(block_, slot(share.slots, 0), number_in(share.cells, cell),
                                 station_.lane,
                                 std::span(newest(node, row)).subspan(cell.second, 1));
      }
    }
    for (size_t i = 0; i < pass_.outputs.size(); i++) {
      if (pass_.outputs[i].node == node) {
        patch_.store_row(pass_.outputs[i], destinations_[i], row, newest(node, row), block_);
      }
    }
  }

  template <typename Item>
  static int number_in(const std::set<Item>& items, const Item& item) {
    return static_cast<int>(std::distance(items.begin(), items.find(item)));
  }

  std::span<const Variable> row_of(const Plane& plane, int row) const {
    return std::span(plane).subspan(static_cast<size_t>(row) * tiling_.width, tiling_.width);
  }

  const Row& newest(int node, int row) {
    State& state = states_[node];
    if (!state.rows.contains(row) && is_patched() && pass_.nodes[node].outside >= 0) {
      compute_and_patch(node);
    }
    if (!state.rows.contains(row)) {
      state.rows[row] =
          is_brought(node)
              ? shelves_[node].arrivals.get(block_, slot(tiling_.ahead + 1, 0), row, station_.lane)
          : pass_.nodes[node].is_source() ? Row(tiling_.width, integer(0, pass_.nodes[node].type))
                                          : compute(node, row);
    }
    return state.rows.at(row);
  }

  Row compute(int node, int row) {
    const Node& own = pass_.nodes[node];
    const auto tap = [&](int subject, const Offset& offset, int column) {
      const std::vector<Timing>& timings = frame_.pipeline.nodes;
      return value(subject, timings[node].lag - offset[kZ] - timings[subject].lag, row + offset[kY],
                   column + offset[kX]);
    };
    Row values = frame_.expand(node, tiling_.width, block_, [&](const Term& leaf, int column) {
      if (leaf.kind == TermKind::Tap) {
        return tap(leaf.subject, leaf.offset, column);
      }
      const int d = leaf.subject;
      if (leaf.kind == TermKind::Edge &&
          (is_calm_ || (d == kX && !frame_.may_be_near_edge(leaf.amount, column)))) {
        return boolean(false);
      }
      return frame_.locate(
          leaf, d == kZ ? states_[node].plane : patch_.position(d, d == kY ? row : column));
    });
    for (int column = 0; column < tiling_.width && own.outside >= 0 && !is_calm_ && !is_patched();
         column++) {
      values[column] = select(patch_.is_in_rim(own.margins, states_[node].rim, row, column),
                              tap(own.outside, {}, column), let(block_, "inside", values[column]));
    }
    return copy_of(values);
  }

  bool is_patched() const { return tiling_.patches && !is_calm_; }

  void compute_and_patch(int node) {
    const Node& own = pass_.nodes[node];
    const Timing& kept = frame_.pipeline.nodes[own.outside];
    const int age = frame_.pipeline.nodes[node].lag - kept.lag;
    // A rim that only this node reads is taken off its shelf only where it is needed.
    const bool is_shelved = pass_.nodes[own.outside].is_rim &&
                            shelves_[own.outside].arrivals.pointer() && kept.uses.size() == 1;
    State& state = states_[node];
    Block patch;
    for (int row = 0; row < tiling_.rows; row++) {
      const Row values = state.rows[row] = compute(node, row);
      const Row shelved = is_shelved ? shelves_[own.outside].arrivals.get(
                                           patch, slot(tiling_.ahead + 1, 0), row, station_.lane)
                                     : Row();
      for (int column = 0; column < tiling_.width; column++) {
        const Expr outside = is_shelved ? shelved[column] : value(own.outside, age, row, column);
        patch.push_back(assign(values[column]->variable,
                               select(patch_.is_in_rim(own.margins, state.rim, row, column),
                                      outside, values[column])));
      }
    }
    block_.push_back(if_then(cast(Type::Bool, state.rim), std::move(patch)));
    block_.back().is_rare = true;
  }

  // The lanes at a group's sides get some other lane's, which does no harm.
  Expr lane_of(const Owner& owner) {
    const int distance = owner.down * tiling_.across + owner.across;
    Expr& known = lanes_[distance];
    if (!known) {
      const Expr plain = station_.lane + distance;
      known = let(setup_, "other",
                  distance < 0 ? maximum(plain, frame_.number(0))
                               : minimum(plain, frame_.number(tiling_.across * tiling_.down - 1)));
    }
    return known;
  }

  Expr value(int node, int age, int row, int column) {
    const Owner owner = find_owner(tiling_, row, column);
    if (owner.down == 0 && owner.across == 0) {
      return age == 0 ? newest(node, row)[column]
                      : read(row_of(states_[node].past[age - 1], row)[column]);
    }
    if (const auto known = nearby_.find({node, age, row, column}); known != nearby_.end()) {
      return known->second;
    }
    const Share& share = exchange_.nodes[node];
    if (owner.across != 0 && tiling_.shuffles) {
      const Expr theirs = value(node, age, row, owner.column);
      const Type carrier = size_of(theirs->type) < 4 ? Type::I32 : theirs->type;
      nearby_[{node, age, row, column}] =
          let(block_, "side", cast(theirs->type, neighbour(cast(carrier, theirs), owner.across)));
    } else if (owner.across != 0) {
      nearby_[{node, age, row, column}] = shelves_[node].cells.get(
          block_, slot(share.slots, -age), number_in(share.cells, {owner.row, owner.column}),
          lane_of(owner))[0];
    } else {
      int next = 0;
      for (const Expr& cell : shelves_[node].rows.get(
               block_, slot(share.slots, -age), number_in(share.rows, owner.row), lane_of(owner))) {
        nearby_[{node, age, row, next++}] = cell;
      }
    }
    return nearby_.at({node, age, row, column});
  }

  Frame& frame_;
  const Pass& pass_;
  const Tiling& tiling_;
  const Exchange& exchange_;
  const std::vector<Shelves>& shelves_;
  const Station& station_;
  bool is_calm_;
  Block setup_;
  Patch patch_;
  std::vector<State> states_;
  std::map<int, Expr> lanes_;

  // Of the turn in hand.
  Block block_;
  int copy_ = 0;
  Expr turn_;
  std::vector<Destination> destinations_;
  std::map<std::array<int, 4>, Expr> nearby_;
};

std::vector<Shelves> make_shelves(Frame& frame, const Exchange& exchange) {
  const Tiling& tiling = frame.tiling;
  std::vector<Shelves> shelves;
  for (const Node& node : frame.pass.nodes) {
    const Share& share = exchange.nodes[shelves.size()];
    const bool fetches = node.is_source() && is_fetched(frame.pass.slots[node.slot], tiling,
                                                        frame.fit.grains[node.slot]);
    shelves.push_back(
        {Shelf(frame, "arrivals", node.type, fetches ? tiling.ahead + 1 : 0, tiling.rows,
               tiling.width),
         Shelf(frame, "rows", node.type, share.slots, static_cast<int>(share.rows.size()),
               tiling.width),
         Shelf(frame, "sides", node.type, share.slots, static_cast<int>(share.cells.size()), 1)});
  }
  return shelves;
}

}  // namespace

Block map_planes(Frame& frame) {
  const Tiling& tiling = frame.tiling;
  const Cut& cut = frame.cut;
  const bool has_rows = frame.pass.rank == 3;
  Block body;
  const Expr own = cast(Type::U32, lane());
  const Expr stack = tiling.down > 1 ? own / tiling.across : integer(0, Type::U32);
  Station station{let(body, "lane", frame.coordinate(own))};
  Expr rest =
      let(body, "tile",
          has_rows ? cast(Type::U32, group()) : cast(Type::U32, group()) * tiling.down + stack);
  Expr is_calm = boolean(true);
  const auto note_span = [&](int d, const Expr& low, const Expr& high) {
    is_calm = both(is_calm, both(at_most(frame.number(frame.edges.low[d]), low),
                                 at_most(high, frame.extent(d) - frame.edges.high[d])));
  };
  for (const int d : {kX, kY}) {
    const Expr tiles = let(body, "tiles", frame.tiles(d));
    const Expr tile = let(body, "tile", frame.coordinate(rest % cast(Type::U32, tiles)));
    rest = let(body, "rest", rest / cast(Type::U32, tiles));
    const Expr first = let(body, "first", tile * cut.pitch[d] + cut.start[d]);
    const Expr place =
        d == kX ? own % tiling.across * tiling.width : stack * (has_rows ? tiling.rows : 0);
    const Expr low = first + cut.halo.low[d];
    station.corner[d] = let(body, "corner", first + frame.coordinate(place));
    station.low[d] = let(body, "low", select(equal(tile, frame.number(0)), frame.number(0), low));
    station.high[d] =
        let(body, "high", select(equal(tile + 1, tiles), frame.extent(d), low + cut.pitch[d]));
    note_span(d, first, first + (cut.halo.low[d] + cut.pitch[d] + cut.halo.high[d]));
  }
  const Expr length =
      let(body, "length", ceil_divide(frame.end_plane() - frame.first_plane(), frame.pieces()));
  station.low[kZ] = let(body, "low", frame.coordinate(rest) * length + frame.first_plane());
  station.high[kZ] = let(body, "high", minimum(station.low[kZ] + length, frame.end_plane()));
  note_span(kZ, station.low[kZ] - cut.halo.low[kZ], station.high[kZ] + cut.halo.high[kZ]);

  const Exchange exchange = plan_exchange(frame.prepared, tiling);
  const std::vector<Shelves> shelves = make_shelves(frame, exchange);
  Block work = March(frame, exchange, shelves, station, false).run();
  if (tiling.splits) {
    work = {
        if_then(is_calm, March(frame, exchange, shelves, station, true).run(), std::move(work))};
  }
  // Stacked tiles have no barriers, so those past the last may leave.
  append_if(body,
            has_rows || tiling.down == 1 ? boolean(true) : less(station.low[kZ], frame.end_plane()),
            std::move(work));
  return body;
}

}  // namespace pp::compiler::stencil
