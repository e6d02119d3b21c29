// A team of lanes for each point of the band. The team shares the chosen inner loops; all its lanes
// repeat the computation between them, and its leader alone has the effects.
#include <algorithm>
#include <bit>
#include <functional>
#include <set>
#include <utility>

#include "analysis/liveness.hpp"
#include "schedule/collectives.hpp"
#include "schedule/private_arrays.hpp"
#include "schedule/widen.hpp"

namespace pp::compiler {
namespace {

// Stands among the bindings for where a failed check is reported.
constexpr int kFaultFlag = -1;

// Lanes along an inner loop of unknown length.
constexpr int64_t kCoalescedLanes = 32;

// A gang's lanes take so many turns through a loop, at most, in code that is written out.
constexpr int64_t kUnrolledTurns = 16;

// The bindings that lanes have read and written since they last met.
struct Hazards {
  std::set<int> reads;
  std::set<int> writes;

  void add(const Hazards& other) {
    reads.insert(other.reads.begin(), other.reads.end());
    writes.insert(other.writes.begin(), other.writes.end());
  }

  bool conflicts(const Hazards& later) const {
    return std::ranges::any_of(later.writes,
                               [&](int b) { return reads.contains(b) || writes.contains(b); }) ||
           std::ranges::any_of(later.reads, [&](int b) { return writes.contains(b); });
  }
};

class RowMapper {
 public:
  RowMapper(Builder& builder, const Band& band, const Mapping& mapping,
            const std::vector<SharedLoop>& loops)
      : builder_(builder),
        band_(band),
        mapping_(mapping),
        loops_(loops),
        teams_(mapping.group_size / mapping.lanes),
        team_(mapping.is_transposed ? lane() % teams_ : lane() / mapping.lanes),
        member_(mapping.is_transposed ? lane() / teams_ : lane() % mapping.lanes),
        is_leader_(equal(member_, integer(0))),
        is_gang_(teams_ == 1 && builder.nest.has_private_arrays()) {
    for_each_live_after(band.body, {}, [&](const Stmt& stmt, const VariableSet& live) {
      live_after_[&stmt] = live;
      breaks_somewhere_ = breaks_somewhere_ || stmt.kind == StmtKind::Break;
    });
  }

  Stage run() {
    const Expr points = builder_.on_host("points", count_points(band_.dimensions));
    const Expr tiles = builder_.on_host("tiles", ceil_divide(points, integer(teams_)));
    const Expr groups = builder_.on_host("groups", minimum(tiles, read(builder_.schedule.workers)));
    const Variable tile = make_variable("tile", Type::I64);
    Block body;
    const Expr point = let(body, "point", read(tile) * teams_ + team_);
    append(body, locate_point(band_.dimensions, point));
    in_band_ = teams_ == 1 ? boolean(true) : let(body, "active", less(point, points));
    std::vector<int> sites;
    std::ranges::transform(loops_, std::back_inserter(sites), &SharedLoop::site);
    const VariableSet arrays = declared_outside(band_.body, sites);
    // The team's previous point had the same storage.
    for (const Variable& array : arrays) {
      pending_.writes.insert(builder_.nest.arrays[builder_.nest.array_of(array)].binding);
    }
    map(band_.body, in_band_, body);
    Stmt loop = for_range(tile, group(), tiles, groups, std::move(body));
    loop.hint = LoopHint::Rolled;
    Stage stage{.body = {loop}, .group_size = mapping_.group_size, .groups = groups};
    place_private_arrays(builder_, stage, arrays, {teams_, teams_ > 1 ? team_ : integer(0), true});
    return stage;
  }

 private:
  const SharedLoop* find_shared(const Stmt& stmt) const {
    const auto found = std::ranges::find(loops_, stmt.site, &SharedLoop::site);
    return stmt.kind == StmtKind::For && found != loops_.end() ? &*found : nullptr;
  }

  bool holds_shared(const Stmt& outer) const {
    return any_stmt(outer, [&](const Stmt& stmt) { return &stmt != &outer && find_shared(stmt); });
  }

  // Control flow around a barrier must be the same for the whole group, so the statements of a
  // team that has nothing to do are skipped one by one.
  void map(const Block& block, const Expr& is_active, Block& out) {
    for (const Stmt& stmt : block) {
      const SharedLoop* shared = find_shared(stmt);
      if (shared == nullptr &&
          (holds_shared(stmt) || (stmt.kind == StmtKind::If && breaks_out({stmt})))) {
        is_gang_ ? map_in_step(stmt, out) : map_inside(stmt, is_active, out);
        continue;
      }
      wait_for(hazards_of(stmt), out);
      if (shared == nullptr) {
        map_single(stmt, is_active, out);
      } else if (shared->is_ordered) {
        share_in_order(stmt, shared->accumulators, is_active, out);
      } else {
        share(with_fixed_end(stmt, is_active, out), shared->accumulators, is_active, out);
      }
    }
  }

  // The end may read an accumulator, which most lanes are about to reset.
  static Stmt with_fixed_end(Stmt loop, const Expr& is_active, Block& out) {
    if (mentions(loop.end, assigned_variables(loop.body))) {
      const Variable end = make_variable("end", Type::I64);
      out.push_back(assign(end, integer(0)));
      append_if(out, is_active, {assign(end, loop.end)});
      loop.end = read(end);
    }
    return loop;
  }

  void map_inside(const Stmt& stmt, const Expr& is_active, Block& out) {
    if (stmt.kind == StmtKind::If) {
      wait_for(hazards_of(if_then(stmt.value, {})), out);
      const Variable taken = make_variable("taken", Type::Bool);
      out.push_back(assign(taken, both(is_active, stmt.value)));
      map(stmt.body, read(taken), out);
      return map(stmt.otherwise, both(is_active, negation(read(taken))), out);
    }
    // Each trip may follow what came before the loop, or another trip.
    pending_.add(hazards_of(stmt));
    const Hazards around = pending_;
    Stmt loop = for_range(stmt.variable, stmt.begin, stmt.end, stmt.step, {});
    map(stmt.body, is_active, loop.body);
    out.push_back(std::move(loop));
    pending_ = around;
  }

  // A gang is a whole group, so any test or loop takes the same course in all its lanes.
  void map_in_step(const Stmt& stmt, Block& out) {
    Stmt head = stmt;
    head.body.clear();
    head.otherwise.clear();
    wait_for(hazards_of(head), out);
    if (is_loop(stmt)) {
      pending_.add(hazards_of(stmt));
    }
    const Hazards before = pending_;
    map(stmt.body, boolean(true), head.body);
    const Hazards after_body = std::exchange(pending_, before);
    map(stmt.otherwise, boolean(true), head.otherwise);
    pending_.add(after_body);
    out.push_back(std::move(head));
  }

  Hazards hazards_of(const Stmt& stmt) const {
    const Nest& nest = builder_.nest;
    Hazards hazards;
    auto note = [&](const Variable& pointer, std::set<int>& bindings) {
      const int array = nest.array_of(pointer);
      if (array >= 0 && !nest.arrays[array].is_constant) {
        bindings.insert(nest.arrays[array].binding);
      }
    };
    for_each_node(stmt, [&](const Expr& node) {
      note(node->variable, hazards.reads);
      // A gang's lanes must agree on whether a failed check ends a loop.
      if (is_gang_ && node->variable && node->variable->is_pointer &&
          nest.array_of(node->variable) < 0 && breaks_somewhere_) {
        (node->op == Op::Checked ? hazards.writes : hazards.reads).insert(kFaultFlag);
      }
    });
    for_each_stmt(stmt, [&](const Stmt& inner) {
      if (accesses_memory(inner)) {
        note(inner.variable, hazards.writes);
      }
    });
    return hazards;
  }

  void wait_for(const Hazards& next, Block& out) {
    if (pending_.conflicts(next)) {
      out.push_back(barrier());
      pending_ = {};
    }
    pending_.add(next);
  }

  void map_single(const Stmt& stmt, const Expr& is_active, Block& out) {
    const std::vector<Variable> accumulated = variables_of(band_.accumulators);
    bool has_effect = any_stmt(stmt, accesses_memory);
    std::vector<Variable> needed;
    for (const Variable& variable : assigned_variables(stmt)) {
      if (std::ranges::count(accumulated, variable) > 0) {
        has_effect = true;
      } else if (!variable->is_pointer && live_after_.at(&stmt).contains(variable)) {
        needed.push_back(variable);
      }
    }
    const Expr runs = has_effect ? both(is_active, is_leader_) : is_active;
    append_if(out, runs, {stmt});
    if (has_effect && !needed.empty()) {
      append(out, hand_over(builder_, {needed, runs, team_}, {needed, is_active, team_}, teams_));
    }
  }

  void share(const Stmt& loop, const std::vector<Accumulator>& accumulators, const Expr& is_active,
             Block& out) {
    std::vector<Accumulator> all = accumulators;
    all.insert(all.end(), band_.accumulators.begin(), band_.accumulators.end());
    // A team that skips the loop must be left with the values that it had.
    Block restore;
    for (const Variable& variable : variables_of(accumulators)) {
      if (is_active != in_band_ && !is_constant(is_active)) {
        const Variable kept = make_variable("kept", variable->type);
        out.push_back(assign(kept, read(variable)));
        restore.push_back(assign(variable, read(kept)));
      }
    }
    // The leader carries on from the value so far, and the others start afresh.
    append_if(out, accumulators.empty() ? boolean(false) : negation(both(is_active, is_leader_)),
              reset(accumulators));

    const int64_t spacing = int64_t{mapping_.lanes} * mapping_.width;
    const int64_t step = spacing * mapping_.unroll;
    if (is_gang_ && step == mapping_.lanes) {
      int lanes = mapping_.lanes;
      out.push_back(spread(loop, true, lanes));
      return append(out, combine_lanes(builder_, accumulators, mapping_.lanes, mapping_.lanes));
    }
    Block work;
    Expr rest = loop.begin;
    const Expr end = let(work, "end", loop.end);
    const auto add_steps = [&](int vectors) {
      const int64_t length = spacing * vectors;
      const Expr begin = rest;
      rest = let(work, "rest", begin + maximum(end - begin, integer(0)) / length * length);
      const Variable first = make_variable("first", Type::I64);
      std::vector<Expr> firsts;
      for (int vector = 0; vector < vectors; vector++) {
        firsts.push_back(read(first) + vector * spacing);
      }
      work.push_back(
          for_range(first, begin + member_ * mapping_.width, rest, integer(length),
                    widen(builder_, loop.body, loop.variable, firsts, mapping_.width, all)));
      work.back().hint = LoopHint::Rolled;
    };
    if (step > mapping_.lanes) {
      add_steps(mapping_.unroll);
    }
    // What is left of a step would otherwise take many trips, each waiting for its loads.
    if (mapping_.unroll > 1 && mapping_.width > 1) {
      add_steps(1);
    }
    work.push_back(
        for_range(loop.variable, rest + member_, end, integer(mapping_.lanes), loop.body));
    work.back().hint = step > mapping_.lanes ? LoopHint::Rolled : LoopHint::None;
    append_if(out, is_active, std::move(work));
    append(out, combine_lanes(builder_, accumulators, mapping_.lanes, mapping_.group_size));
    append_if(out, negation(is_active), std::move(restore));
  }

  // Deals a gang's lanes out over nested loops, the innermost first. `left` is the factor of their
  // number that the loops inside have not taken.
  Stmt spread(Stmt loop, bool is_outermost, int& left) const {
    const std::function<void(Block&)> spread_inner = [&](Block& block) {
      for (Stmt& stmt : block) {
        find_shared(stmt) != nullptr ? void(stmt = spread(stmt, false, left))
                                     : spread_inner(stmt.body);
      }
    };
    spread_inner(loop.body);
    const Values unknown;
    // Only a device can evaluate a checked index.
    const bool is_checked =
        any_node(loop.end, [](const Expr& node) { return node->op == Op::Checked; });
    const Wide most = is_checked ? mapping_.lanes + 1 : Ranges(unknown).bound(loop.end).high;
    const int64_t wanted =
        most > mapping_.lanes ? kCoalescedLanes : static_cast<int64_t>(std::max<Wide>(most, 1));
    const int lanes =
        is_outermost ? left : std::min(left, static_cast<int>(std::bit_ceil<uint64_t>(wanted)));
    const Expr own = member_ / (mapping_.lanes / left) % lanes;
    left /= lanes;
    if (!is_constant(loop.end) || most % lanes != 0 || most / lanes > kUnrolledTurns) {
      return for_range(loop.variable, own, loop.end, integer(lanes), std::move(loop.body));
    }
    const Variable turn = make_variable("turn", Type::I64);
    loop.body.insert(loop.body.begin(), assign(loop.variable, read(turn) * lanes + own));
    Stmt turns = for_count(turn, loop.end / lanes, std::move(loop.body));
    turns.hint = LoopHint::Unroll;
    return turns;
  }

  // The team computes a run of terms, with coalesced loads, into shared memory. Then one lane for
  // each team, all in the group's first sub-group, applies them in order.
  void share_in_order(const Stmt& loop, const std::vector<Accumulator>& accumulators,
                      const Expr& is_active, Block& out) {
    const int64_t run = int64_t{mapping_.lanes} * mapping_.unroll;
    const int64_t pitch = run + 1;  // so that the teams' rows start in different banks
    const Expr is_adder = less(lane(), integer(teams_));
    const Variable start = make_variable("start", Type::I64);
    const Variable next = make_variable("next", Type::I64);
    const Handover members{variables_of(accumulators), is_leader_, team_};
    Handover adders{{}, is_adder, lane()};
    std::vector<Variable> terms;
    Block apply;
    for (const auto& [combine, variable, payload] : accumulators) {
      terms.push_back(builder_.add_local("terms", variable->type, teams_ * pitch, true));
      const Variable total = adders.variables.emplace_back(make_variable("total", variable->type));
      apply.push_back(assign(
          total, combined(combine, read(total), load(terms.back(), lane() * pitch + read(next)))));
    }

    Block compute;
    Block publish;
    for (int64_t offset = 0; offset < run; offset += mapping_.lanes) {
      const Expr place = member_ + offset;
      // Past the end, the last term is computed again and dropped: a branch would order the loads.
      const Expr counter = let(compute, "counter", minimum(read(start) + place, loop.end - 1));
      append(compute, reset(accumulators));
      append(compute, substitute(fresh_copy(loop.body, accumulators), {{loop.variable, counter}}));
      for (size_t i = 0; i < terms.size(); i++) {
        const Variable& variable = accumulators[i].variable;
        const Expr term = select(less(read(start) + place, loop.end), read(variable),
                                 identity(accumulators[i].combine, variable->type));
        const Variable held = make_variable("term", variable->type);
        compute.push_back(assign(held, term));
        publish.push_back(store(terms[i], team_ * pitch + place, read(held)));
      }
    }
    append(compute, std::move(publish));
    Block round;
    append_if(round, is_active, std::move(compute));
    round.push_back(barrier());
    // Compilers unroll a short loop fully, and can then load its terms ahead of the additions.
    const int64_t batch = std::min<int64_t>(run, 32);
    const Variable first = make_variable("first", Type::I64);
    const Variable place = make_variable("place", Type::I64);
    Stmt add =
        for_range(first, integer(0), integer(run), integer(batch),
                  {for_count(place, integer(batch),
                             substitute(std::move(apply), {{next, read(first) + read(place)}}))});
    add.hint = LoopHint::Rolled;
    append_if(round, is_adder, {add});
    round.push_back(barrier());

    append(out, hand_over(builder_, members, adders, teams_));
    out.push_back(for_range(start, loop.begin, loop.end, integer(run), std::move(round)));
    append(out, hand_over(builder_, adders, {members.variables, is_active, team_}, teams_));
  }

  Builder& builder_;
  const Band& band_;
  const Mapping& mapping_;
  const std::vector<SharedLoop>& loops_;
  int teams_;
  Expr team_;
  Expr member_;
  Expr is_leader_;
  Expr in_band_;  // whether the team has a point
  bool is_gang_;
  bool breaks_somewhere_ = false;
  Hazards pending_;
  std::unordered_map<const Stmt*, VariableSet> live_after_;
};

}  // namespace

Stage map_rows(Builder& builder, const Band& band, const Mapping& mapping,
               const std::vector<SharedLoop>& loops) {
  return RowMapper(builder, band, mapping, loops).run();
}

}  // namespace pp::compiler
