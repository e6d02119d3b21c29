#include "schedule/ragged.hpp"

#include <algorithm>
#include <cmath>

#include "analysis/polynomial.hpp"
#include "analysis/uneven.hpp"

namespace pp::compiler {
namespace {

constexpr int kGroupSize = 256;
constexpr int kUnroll = 4;

// Windows that a group's rows should fill, so that its last, partly empty one matters little.
constexpr double kWindows = 4;

// Rows this long keep a team busy, and if it may regroup their sums, no lane adds a row alone.
constexpr double kLongRow = 128;

// before; for (element from start, for count trips) step; after
struct RaggedLoop {
  Block before;
  Stmt loop;
  Block after;
  Expr start;
  Variable element = make_variable("element", Type::I64);
  Block operands;  // assignments of the values that depend on the element, and not on its row
  Block step;      // uses those
};

// Takes operands only from where every trip evaluates them, so that any element of a row has them.
Expr take_operands(const Nest& nest, const Expr& expr, RaggedLoop& ragged) {
  const bool is_of_row = any_node(expr, [&](const Expr& node) {
    return node->op == Op::Load ? !nest.arrays[nest.array_of(node->variable)].is_constant
                                : node->op == Op::Read && node->variable != ragged.element &&
                                      !nest.depends_on_inputs_only(node);
  });
  if (!has_load(expr) || !mentions(expr, ragged.element)) {
    return expr;
  }
  if (!is_of_row) {
    const auto known = std::ranges::find_if(
        ragged.operands, [&](const Stmt& operand) { return same(operand.value, expr); });
    return known != ragged.operands.end() ? read(known->variable)
                                          : let(ragged.operands, "term", expr);
  }
  std::vector<Expr> operands = expr->operands;
  for (size_t i = 0; i < (is_lazy(expr->op) ? 1 : operands.size()); i++) {
    operands[i] = take_operands(nest, operands[i], ragged);
  }
  return with_operands(expr, std::move(operands));
}

// It is evaluated for empty rows too, so it must be safe without regard to data.
Expr find_start(const Nest& nest, const Stmt& loop) {
  Expr start;
  for_each_node(loop, [&](const Expr& node) {
    if (!start && node->op == Op::Load) {
      start = find_row_start(nest, node->operands[0], loop.site);
    }
  });
  const auto is_unsafe = [&](const Expr& node) {
    return node->op == Op::Divide || node->op == Op::Remainder ||
           (node->op == Op::Load && nest.depends_on_data(node->operands[0]));
  };
  return start && !any_node(start, is_unsafe) ? start : nullptr;
}

std::optional<RaggedLoop> find_ragged_loop(const Nest& nest, const Block& body) {
  const auto loop = std::ranges::find_if(body, holds_loop);
  if (std::ranges::count_if(body, holds_loop) != 1 || loop->kind != StmtKind::For ||
      !nest.depends_on_data(loop->end) || !nest.loops[loop->site].has_stable_count ||
      breaks_out(loop->body) || holds_loops(loop->body)) {
    return std::nullopt;
  }
  RaggedLoop ragged{Block(body.begin(), loop), *loop, Block(loop + 1, body.end()),
                    find_start(nest, *loop)};
  if (!ragged.start) {
    return std::nullopt;
  }
  ragged.step = substitute(loop->body, {{loop->variable, read(ragged.element) - ragged.start}});
  rewrite(ragged.step, [](const Expr& node) {
    return node->op == Op::Load ? with_operands(node, {simplify_index(node->operands[0])}) : node;
  });
  // One lane would wait for whatever else varies along its row.
  const VariableSet stepped = assigned_variables(ragged.step);
  bool waits = false;
  for (Stmt& stmt : ragged.step) {
    rewrite_operands(stmt, [&](const Expr& e) { return take_operands(nest, e, ragged); });
    waits = waits || any_stmt(stmt, accesses_memory);
    for_each_node(stmt, [&](const Expr& node) {
      waits = waits ||
              (node->op == Op::Load && (mentions(node, ragged.element) || mentions(node, stepped) ||
                                        mentions(node, assigned_variables(ragged.operands))));
    });
  }
  return waits || ragged.operands.empty() ? std::nullopt : std::optional(std::move(ragged));
}

class RaggedMapper {
 public:
  RaggedMapper(Builder& builder, const Band& band)
      : builder_(builder),
        band_(band),
        ragged_(find_ragged_loop(builder.nest, band.body).value()),
        lanes_(builder.choice.mapping.group_size),
        window_(int64_t{lanes_} * builder.choice.mapping.unroll) {}

  Stage run() {
    const Expr points = builder_.on_host("points", count_points(band_.dimensions));
    const Expr rows = builder_.on_host(
        "rows", maximum(integer(lanes_) / read(builder_.schedule.splits), integer(1)));
    const Expr tiles = builder_.on_host("tiles", ceil_divide(points, rows));
    const Expr groups = builder_.on_host("groups", minimum(tiles, read(builder_.schedule.workers)));
    const Variable tile = make_variable("tile", Type::I64);
    Block body;
    const Expr present = let(body, "present", minimum(rows, points - read(tile) * rows));
    const Expr has_row = let(body, "has_row", less(lane(), present));

    Block before = locate_point(band_.dimensions, read(tile) * rows + lane());
    append(before, ragged_.before);
    before.push_back(assign(start_, ragged_.start));
    before.push_back(assign(end_, read(start_) + maximum(ragged_.loop.end, integer(0))));
    const Variable starts = builder_.add_local("starts", Type::I64, lanes_, true);
    const Variable ends = builder_.add_local("ends", Type::I64, lanes_, true);
    before.push_back(store(starts, lane(), read(start_)));
    before.push_back(store(ends, lane(), read(end_)));
    body.push_back(assign(start_, integer(0)));
    body.push_back(assign(end_, integer(0)));
    append_if(body, has_row, std::move(before));

    const Expr follows = equal(load(ends, lane() - 1), read(start_));
    const Expr has_gaps =
        any_lane(both(both(has_row, less(integer(0), lane())), negation(follows)), body);
    const Expr low = let(body, "low", load(starts, integer(0)));
    const Expr high = let(body, "high", select(has_gaps, low, load(ends, present - 1)));
    body.push_back(barrier());
    body.push_back(visit_windows(low, high));

    // What lies between rows need not be valid, so then each lane loads its own.
    Block after = {if_then(has_gaps, {ragged_.loop})};
    after[0].body[0].hint = LoopHint::Rolled;
    append(after, ragged_.after);
    append_if(body, has_row, std::move(after));
    Stmt loop = for_range(tile, group(), tiles, groups, std::move(body));
    loop.hint = LoopHint::Rolled;
    return {.body = {loop}, .group_size = lanes_, .groups = groups};
  }

 private:
  // The lanes meet before they evaluate it, and must meet again before they next ask.
  Expr any_lane(const Expr& condition, Block& out) {
    const Variable votes = builder_.add_local("votes", Type::I32, 1, true);
    append_if(out, equal(lane(), integer(0)), {store(votes, integer(0), integer(0, Type::I32))});
    out.push_back(barrier());
    Stmt vote = store(votes, integer(0), nullptr);
    vote.kind = StmtKind::Atomic;
    vote.old = make_variable("old", Type::I32);
    vote.value = read(vote.old) + 1;
    append_if(out, condition, {vote});
    out.push_back(barrier());
    return let(out, "has_gaps", cast(Type::Bool, load(votes, integer(0))));
  }

  Stmt visit_windows(const Expr& low, const Expr& high) {
    const Variable first = make_variable("first", Type::I64);
    Block body;
    Block publish;
    Block take;
    for (const Stmt& operand : ragged_.operands) {
      const Variable terms = builder_.add_local("terms", operand.value->type, window_, true);
      for (int64_t offset = 0; offset < window_; offset += lanes_) {
        // Past the end, the last element is loaded again: a branch would order the loads.
        const Expr element = minimum(read(first) + lane() + offset, high - 1);
        const Expr term =
            let(body, "term", substitute(operand.value, {{ragged_.element, element}}));
        publish.push_back(store(terms, lane() + offset, term));
      }
      take.push_back(assign(operand.variable, load(terms, read(ragged_.element) - read(first))));
    }
    append(body, std::move(publish));
    body.push_back(barrier());
    append(take, ragged_.step);
    body.push_back(for_range(ragged_.element, maximum(read(start_), read(first)),
                             minimum(read(end_), read(first) + window_), integer(1),
                             std::move(take)));
    body.back().hint = LoopHint::Unroll;
    body.push_back(barrier());
    Stmt loop = for_range(first, low, high, integer(window_), std::move(body));
    loop.hint = LoopHint::Rolled;
    return loop;
  }

  Builder& builder_;
  const Band& band_;
  RaggedLoop ragged_;
  int lanes_;
  int64_t window_;
  Variable start_ = make_variable("start", Type::I64);  // of the lane's row; empty if it has none
  Variable end_ = make_variable("end", Type::I64);
};

}  // namespace

std::optional<Decision> choose_ragged(const Survey& survey, const Leaning& leaning,
                                      int64_t workers) {
  const Nest& nest = survey.nest;
  const Target& target = survey.target;
  const auto is_uneven = [&](const LoopInfo& loop) { return nest.depends_on_data(loop.count); };
  if (std::ranges::none_of(nest.loops, is_uneven) || !nest.tallies.empty() ||
      nest.has_private_arrays() || needs_checks(survey.facts)) {
    return std::nullopt;
  }
  const int depth = static_cast<int>(survey.band.size());
  const std::optional<RaggedLoop> ragged =
      find_ragged_loop(nest, make_band(nest, nest.body[0], depth, depth - 1).body);
  if (!ragged) {
    return std::nullopt;
  }
  const int site = ragged->loop.site;
  const double length = std::max(survey.trips(site), 1.0);
  const bool suits_teams = survey.facts.loops[site].is_parallel &&
                           nest.loops[site].ordered.empty() && length >= kLongRow;
  const int lanes = leaning.group_size > 0 ? leaning.group_size : kGroupSize;
  const int unroll = leaning.unroll > 0 ? leaning.unroll : kUnroll;
  int64_t lane_bytes = 2 * size_of(Type::I64);
  for (const Stmt& operand : ragged->operands) {
    lane_bytes += unroll * size_of(operand.value->type);
  }
  if (suits_teams != leaning.flips_strategy || lanes > target.max_group_size ||
      lanes * lane_bytes > target.shared_bytes / 2) {
    return std::nullopt;
  }
  const double filling = kWindows * lanes * unroll / length;
  const double spread =
      survey.points * lanes / static_cast<double>(target.compute_units * target.lanes_per_unit);
  const double rows = std::min(filling, std::max(spread, filling / kWindows)) /
                      (leaning.splits_factor > 0 ? leaning.splits_factor : 1);
  return Decision{{.strategy = Strategy::Ragged,
                   .lane_dimension = depth - 1,
                   .mapping = {.group_size = lanes, .lanes = lanes, .unroll = unroll},
                   .shuffle_width = static_cast<int>(target.shuffle_width)},
                  {workers, lanes / power_of_two_below(rows, 1, lanes)}};
}

Stage map_ragged(Builder& builder, const Band& band) {
  return RaggedMapper(builder, band).run();
}

}  // namespace pp::compiler
