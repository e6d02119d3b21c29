// Choosing for devices that run groups of lanes.
#include <algorithm>
#include <cmath>

#include "schedule/choose_tallies.hpp"
#include "schedule/inner_vectors.hpp"
#include "schedule/point_vectors.hpp"
#include "schedule/ragged.hpp"
#include "schedule/tiles.hpp"

namespace pp::compiler {
namespace {

constexpr int kGroupSize = 256;
constexpr int kTeamSize = 32;
constexpr int kMaxUnroll = 4;

// Lanes along a row of a multi-dimensional band. A group then covers several rows, which share
// their neighbours in its cache.
constexpr int kRowLanes = 64;

// So small a band seldom runs on a GPU, and is not worth code of its own.
constexpr double kFewPoints = 4096;

// Expression nodes in all the copies of a body; past this, compiling takes longer than it gains.
constexpr int kMaxCopiedNodes = 3000;

// A body of this many nodes leaves registers for the largest groups.
constexpr int kLightBody = 24;

// Nodes in all the lanes of a larger group than usual; past this, registers would not hold them.
constexpr int kMaxGroupNodes = 512 * 1024;

// A choice that is expected to lose by less than this factor is worth a trial.
constexpr double kCloseCall = 8;

// Groups take further tiles in turn. Some drivers count a dispatch's lanes in 32 bits.
constexpr int64_t kMaxGroups = int64_t{1} << 22;

// Where each group leaves a partial result, the device is filled this many times over.
constexpr int64_t kWaves = 4;

// What combining a team's partial results costs, as bytes of traffic.
constexpr double kCombineBytes = 64;

// Staging terms through shared memory, to add them in order, costs about this factor.
constexpr double kOrderedCost = 1.5;

class GroupChooser {
 public:
  GroupChooser(const Survey& survey, const Leaning& leaning)
      : survey_(survey),
        leaning_(leaning),
        nest_(survey.nest),
        resident_(static_cast<double>(survey.target.compute_units * survey.target.lanes_per_unit)) {
    mapping_.group_size =
        power_of_two_below(static_cast<double>(survey.target.max_group_size), 1, kGroupSize);
    choice_.shuffle_width = static_cast<int>(survey.target.shuffle_width);
    choice_.lane_dimension = survey.lane_dimension;
  }

  Decision run() {
    const bool has_partials = !nest_.accumulators.empty();
    geometry_.workers = has_partials ? kWaves * resident_groups() : kMaxGroups;
    if (std::optional<Choice> tiles = find_tiles()) {
      return {std::move(*tiles), geometry_};
    }
    if (std::optional<Decision> ragged = choose_ragged(survey_, leaning_, geometry_.workers)) {
      return *ragged;
    }
    if (std::optional<Decision> striped = choose_striped_tallies(survey_, leaning_)) {
      return *striped;
    }
    if (std::optional<Decision> staged =
            choose_staged_tallies(survey_, leaning_, geometry_.workers)) {
      return *staged;
    }
    const bool needs_points = place_tallies(survey_, leaning_, decision_);
    const Stmt* splittable = survey_.splittable_loop();
    const std::vector<int> sites = survey_.sites_in(0);
    const double as_points = survey_.traffic(sites, survey_.lane_loop()) *
                             (splittable != nullptr ? 1 : starvation(survey_.points));
    std::vector<int> loops;
    const double as_rows = survey_.traffic(sites, -1) - gain_from_teams(survey_.body(), loops);
    const bool is_flipped =
        leaning_.flips_strategy &&
        std::max(as_rows, as_points) < kCloseCall * std::min(as_rows, as_points);
    if (!needs_points && !loops.empty() && (as_rows < as_points) != is_flipped) {
      map_rows(loops, splittable);
    } else {
      map_points(splittable);
    }
    // Each lane's copy of a tally was budgeted for this geometry.
    if (!needs_points) {
      lean_mapping();
      lean_geometry();
    }
    return decision_;
  }

 private:
  std::optional<Choice> find_tiles() const {
    if (!nest_.tallies.empty() || nest_.has_private_arrays() || needs_checks(survey_.facts) ||
        survey_.target.max_group_size < kTileGroupSize) {
      return std::nullopt;
    }
    std::optional<Choice> tiles = choose_contraction_tiles(survey_, leaning_);
    if (!tiles) {
      return choose_window_tiles(survey_, leaning_);
    }
    return leaning_.flips_tiles ? std::nullopt : tiles;
  }

  // Whether most loads are the same at every point, as those of k-means' centres are. A lane with
  // several points then makes them once.
  bool shares_inner_loads() const {
    double shared = 0;
    for (const int site : survey_.sites_in(0)) {
      const Expr& index = nest_.accesses[site].index;
      const bool is_shared = !nest_.depends_on_data(index) &&
                             !mentions(index, nest_.loops[survey_.lane_loop()].counter);
      shared += survey_.facts.accesses[site].executions * (is_shared ? 2 : -1);
    }
    const bool is_uniform = !any_stmt(*survey_.band.back(), [&](const Stmt& stmt) {
      return &stmt != survey_.band.back() && is_loop(stmt) &&
             (stmt.kind == StmtKind::While || !survey_.is_uniform(stmt));
    });
    return shared > 0 && is_uniform && choice_.split_loop < 0 && !nest_.has_private_arrays() &&
           survey_.points >= 2 * resident_;
  }

  void lean_mapping() {
    const bool is_points = choice_.strategy == Strategy::Points;
    const bool is_flat = is_points && survey_.band.size() == 1 && choice_.split_loop < 0;
    const bool has_loops = holds_loops(survey_.body());
    if (leaning_.unroll > 0 && (!is_points || !has_loops || shares_inner_loads()) &&
        leaning_.unroll * mapping_.width <= max_copies()) {
      mapping_.unroll = leaning_.unroll;
    }
    const int usual = mapping_.group_size;
    const int size = leaning_.group_size;
    const int nodes = survey_.body_size() * mapping_.width * mapping_.unroll;
    if (size > 0 && size <= survey_.target.max_group_size && size >= choice_.shuffle_width &&
        (size <= std::max(usual, kGroupSize) || nodes * size <= kMaxGroupNodes)) {
      mapping_.group_size = size;
      if (geometry_.workers < kMaxGroups) {
        geometry_.workers = std::max<int64_t>(1, geometry_.workers * usual / size);
      }
    }
    const double factor = or_one(leaning_.lanes_factor);
    mapping_.lanes = is_flat ? mapping_.group_size
                             : power_of_two_below(mapping_.lanes * factor, 1, mapping_.group_size);
  }

  void lean_geometry() {
    if (leaning_.splits_factor > 0 && choice_.split_loop >= 0) {
      geometry_.splits = std::max<int64_t>(
          1, std::llround(static_cast<double>(geometry_.splits) * leaning_.splits_factor));
    }
    const double lanes =
        survey_.points * static_cast<double>(geometry_.splits) *
        (choice_.strategy == Strategy::Rows ? mapping_.lanes
                                            : 1.0 / (mapping_.width * mapping_.unroll));
    const int64_t workers = leaning_.waves * resident_groups();
    // Workers beyond the tiles change nothing.
    if (workers > 0 &&
        static_cast<double>(std::min(workers, geometry_.workers)) < lanes / mapping_.group_size) {
      geometry_.workers = workers;
    }
  }

  int64_t resident_groups() const {
    return std::max<int64_t>(1, static_cast<int64_t>(resident_) / mapping_.group_size);
  }

  // A quarter of the resident lanes is about enough to keep memory busy.
  double starvation(double lanes) const {
    return std::max(1.0, resident_ / 4 / std::max(lanes, 1.0));
  }

  bool is_ordered(int loop) const { return !nest_.loops[loop].ordered.empty(); }

  bool can_share(const Stmt& loop) const {
    const std::vector<Reduction>& reductions = nest_.loops[loop.site].reductions;
    if (!survey_.facts.loops[loop.site].is_parallel || !is_ordered(loop.site)) {
      return survey_.facts.loops[loop.site].is_parallel;
    }
    // A lane's cache keeps a short row that it comes back to, and a team would meet at every visit.
    const double entries =
        survey_.facts.executions[nest_.scopes[nest_.loops[loop.site].scope].parent];
    const bool is_revisited = survey_.trips(loop.site) <= kRowLanes && entries > survey_.points;
    return !is_revisited && survey_.trips(loop.site) > kMaxUnroll && survey_.is_uniform(loop) &&
           !survey_.updates_outer_state(loop) &&
           std::ranges::all_of(reductions, &Reduction::has_single_term) &&
           std::ssize(reductions) * kGroupSize * 16 <= survey_.target.shared_bytes / 2;
  }

  double shared_traffic(int loop) const {
    const std::vector<int> sites = survey_.sites_in(loop);
    const double along = survey_.traffic(sites, loop);
    if (is_ordered(loop)) {
      return kOrderedCost * std::min(along, survey_.traffic(sites, survey_.lane_loop()));
    }
    const double entries = survey_.facts.executions[nest_.scopes[nest_.loops[loop].scope].parent];
    return along + entries * kCombineBytes;
  }

  // Picks the inner loops that a team should share, and gives the traffic that this saves.
  double gain_from_teams(const Block& block, std::vector<int>& loops) const {
    double total = 0;
    for (const Stmt& stmt : block) {
      if (stmt.kind == StmtKind::If) {
        total += gain_from_teams(stmt.body, loops) + gain_from_teams(stmt.otherwise, loops);
      } else if (stmt.kind == StmtKind::For) {
        std::vector<int> inner;
        const double deeper = survey_.is_uniform(stmt) ? gain_from_teams(stmt.body, inner) : 0;
        const double here = can_share(stmt) ? survey_.traffic(survey_.sites_in(stmt.site), -1) -
                                                  shared_traffic(stmt.site)
                                            : 0;
        if (can_share(stmt) && (here > deeper || inner.empty())) {
          inner = {stmt.site};
        }
        loops.insert(loops.end(), inner.begin(), inner.end());
        total += inner == std::vector{stmt.site} ? here : deeper;
      }
    }
    return total;
  }

  int max_copies() const {
    return power_of_two_below(static_cast<double>(kMaxCopiedNodes) / survey_.body_size(), 1, 64);
  }

  // Gives the bytes that one lane moves in its widest contiguous access.
  int64_t vectorise(const std::vector<int>& loops, bool may_shift) {
    int64_t size = 0;
    int anchor = -1;
    for (const int loop : loops) {
      for (const int site : survey_.sites_in(loop)) {
        if (survey_.facts.accesses[site].coefficient_of(nest_.loops[loop].counter) == 1) {
          size = std::max(size, size_of(nest_.arrays[nest_.accesses[site].array].pointer->type));
          anchor = anchor < 0 || nest_.accesses[site].kind == AccessKind::Write ? site : anchor;
        }
      }
    }
    const int width =
        std::min(static_cast<int>(kVectorBytes / std::max<int64_t>(size, 1)), max_copies()) /
        std::max(leaning_.narrowing, 1);
    if (size == 0 || width <= 1 || survey_.is_generic) {
      return size;
    }
    std::vector<Layout> layouts;
    survey_.add_layouts(layouts, loops[0], width, 0);
    const int shift = may_shift ? layouts[anchor].phase : 0;
    double vectorised = 0;
    double total = 0;
    for (const int loop : loops) {
      survey_.add_layouts(layouts, loop, width, shift);
      for (const int site : survey_.sites_in(loop)) {
        const Layout& layout = layouts[site];
        const bool is_whole =
            layout.stride > 0 && (layout.phase == 0 || layout.stride > 1 || layout.family != site);
        const bool is_load = nest_.accesses[site].kind == AccessKind::Read;
        // What data decides on is accessed one element at a time, and not every time.
        const bool is_sure = !nest_.scopes[nest_.accesses[site].scope].is_uncertain ||
                             nest_.scopes[nest_.loops[loop].scope].is_uncertain;
        vectorised += is_whole && is_sure ? survey_.traffic(site, loop) : 0;
        total += is_load || nest_.accesses[site].kind == AccessKind::Write
                     ? survey_.traffic(site, loop) * (is_sure ? 1 : 0.5)
                     : 0;
      }
    }
    if (2 * vectorised < total || vectorised == 0) {
      return size;
    }
    mapping_.width = width;
    mapping_.shift = shift;
    choice_.layouts = std::move(layouts);
    return size * width;
  }

  // Cuts the loop into enough pieces to fill the device, if each is still long.
  bool split(const Stmt* loop, double lanes, double shortest) {
    if (loop == nullptr || lanes >= resident_ / 2 || survey_.trips(loop->site) < 4 * shortest) {
      return false;
    }
    choice_.split_loop = loop->site;
    geometry_.splits =
        std::llround(std::min(std::ceil(static_cast<double>(kWaves) * resident_ / lanes),
                              survey_.trips(loop->site) / shortest));
    return true;
  }

  void map_points(const Stmt* splittable) {
    choice_.strategy = Strategy::Points;
    bool has_loops = false;
    bool diverges = false;
    for_each_stmt(survey_.body(), [&](const Stmt& stmt) {
      has_loops = has_loops || is_loop(stmt);
      diverges = diverges || stmt.kind == StmtKind::While ||
                 (stmt.kind == StmtKind::For && !survey_.is_uniform(stmt));
    });
    const bool is_split = split(splittable, survey_.points, 64);
    const bool is_short = has_loops && !is_split && survey_.points < resident_;
    // Where lanes are to spare, a vector only adds the latency of each row's ragged ends.
    const bool has_spare_lanes =
        survey_.band.size() > 1 && survey_.points >= kFewPoints && starvation(survey_.points) > 1;
    const int64_t bytes =
        diverges || is_short || has_spare_lanes ? 0 : vectorise({survey_.lane_loop()}, true);
    choose_inner_vectors(survey_, choice_);
    // Longer pieces of wider rows suit memory better than many short ones.
    geometry_.splits = is_split ? std::max<int64_t>(1, geometry_.splits * mapping_.width / 2) : 1;

    const double count = survey_.trips(survey_.lane_loop()) / mapping_.width;
    const bool is_flat = survey_.band.size() == 1 && !is_split;
    if (is_short && survey_.points < resident_ / 8 && choice_.tallies.empty()) {
      mapping_.group_size = std::min(mapping_.group_size, kRowLanes);
    }
    if (is_flat && !has_loops && !nest_.accumulators.empty() && choice_.tallies.empty() &&
        survey_.body_size() <= kLightBody) {
      // So little work in each lane that combining the groups' results shows: make them fewer.
      mapping_.group_size =
          power_of_two_below(static_cast<double>(survey_.target.max_group_size), 1, 4 * kGroupSize);
      geometry_.workers = resident_groups();
    }
    // Few values, so that a shrinking loop does not compile at every size.
    const int lanes = is_split && count >= kGroupSize    ? kGroupSize
                      : survey_.is_generic || count > 16 ? kRowLanes
                      : count > 4                        ? 16
                                                         : 4;
    // Points that are near in both directions tend to take about as many trips.
    const bool is_compact = diverges && survey_.operations() > survey_.facts.work.bytes;
    mapping_.lanes = is_flat ? mapping_.group_size
                             : std::min({lanes, is_compact ? 8 : lanes, mapping_.group_size});
    if (!has_loops && bytes > 0 && (is_flat || count >= kMaxUnroll * kRowLanes)) {
      // A lane that stays for many tiles needs more loads in flight than one that is soon replaced.
      const int64_t wanted = nest_.accumulators.empty() ? kVectorBytes / bytes : kMaxUnroll;
      mapping_.unroll = power_of_two_below(static_cast<double>(wanted), 1,
                                           std::min(kMaxUnroll, max_copies() / mapping_.width));
    }
  }

  void map_rows(const std::vector<int>& loops, const Stmt* splittable) {
    choice_.strategy = Strategy::Rows;
    choice_.vector_loops = loops;
    const int longest = std::ranges::max(
        loops, {}, [&](int loop) { return survey_.facts.executions[nest_.loops[loop].scope]; });
    if (is_ordered(longest)) {
      return map_ordered_rows(loops, longest);
    }
    vectorise(loops, false);
    const double vectors = survey_.trips(longest) / mapping_.width;
    const int group_size = mapping_.group_size;
    // A long row gets a whole sub-group, or it would wait for the longer rows beside it.
    const int team_size = std::min(std::max(kTeamSize, choice_.shuffle_width), group_size);
    mapping_.lanes = survey_.is_generic ? team_size
                                        : power_of_two_above(vectors / kMaxUnroll,
                                                             std::min(4, group_size), team_size);
    // Most uneven rows would be shorter than an unrolled step.
    const double steps = nest_.depends_on_data(nest_.loops[longest].count) ? kMaxUnroll : 1;
    if (vectors >= steps * mapping_.lanes * kMaxUnroll || survey_.is_generic) {
      mapping_.unroll = std::clamp(max_copies() / mapping_.width, 1, kMaxUnroll);
    }
    const double step = mapping_.lanes * mapping_.width * mapping_.unroll;
    const double lanes = survey_.points * mapping_.lanes;
    const bool can_split = splittable != nullptr && splittable->site == longest;
    if (!split(can_split ? splittable : nullptr, lanes, 4 * step) && lanes < resident_ / 4 &&
        vectors >= group_size * mapping_.unroll && !survey_.is_generic) {
      mapping_.lanes = group_size;
    }
  }

  // One lane adds up each row, so a group takes as many rows as still leaves work for every unit.
  void map_ordered_rows(const std::vector<int>& loops, int longest) {
    const std::vector<int> sites = survey_.sites_in(longest);
    mapping_.is_transposed =
        std::ranges::all_of(loops, [&](int loop) { return is_ordered(loop); }) &&
        survey_.traffic(sites, survey_.lane_loop()) < survey_.traffic(sites, longest);
    const double rows = survey_.points / static_cast<double>(2 * survey_.target.compute_units);
    const int teams = std::min(power_of_two_below(rows, mapping_.is_transposed ? 4 : 1, kTeamSize),
                               mapping_.group_size);
    mapping_.lanes = mapping_.group_size / teams;
    int64_t bytes = 0;
    for (const int loop : loops) {
      bytes +=
          is_ordered(loop) ? std::ssize(nest_.loops[loop].reductions) * 8 * mapping_.group_size : 0;
    }
    const double fitting =
        static_cast<double>(survey_.target.shared_bytes) / 2 / static_cast<double>(bytes);
    mapping_.unroll = power_of_two_below(std::min(fitting, survey_.trips(longest) / mapping_.lanes),
                                         1, std::min(2 * kMaxUnroll, max_copies()));
  }

  const Survey& survey_;
  const Leaning& leaning_;
  const Nest& nest_;
  double resident_;  // lanes that the device holds at once
  Decision decision_;
  Choice& choice_ = decision_.choice;
  Mapping& mapping_ = choice_.mapping;
  Geometry& geometry_ = decision_.geometry;
};

}  // namespace

Decision choose_for_groups(const Survey& survey, const Leaning& leaning) {
  Decision decision = GroupChooser(survey, leaning).run();
  choose_point_vectors(survey, decision.choice);
  return decision;
}

}  // namespace pp::compiler
