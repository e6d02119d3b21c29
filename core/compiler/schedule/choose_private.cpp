// Choosing for a nest that declares arrays.
#include <algorithm>

#include "analysis/pointers.hpp"
#include "schedule/private_arrays.hpp"
#include "schedule/survey.hpp"

namespace pp::compiler {
namespace {

constexpr int kGangLanes = 256;
constexpr int kFewestGangLanes = 32;
constexpr int kRowLanes = 64;

// An unmarked loop that is shorter is left to a gang's leader.
constexpr double kWorthSharing = 16;

// For all the copies in scratch memory, unless one is larger.
constexpr double kScratchBytes = 256 << 20;

bool is_promised(const Stmt& stmt) {
  return stmt.marking >= Marking::Simd;
}

bool holds_promised_loop(const Stmt& loop) {
  return std::ranges::any_of(loop.body,
                             [](const Stmt& stmt) { return any_stmt(stmt, is_promised); });
}

// The inner loops that a gang's lanes share.
class GangLoops {
 public:
  explicit GangLoops(const Survey& survey) : survey_(survey) { visit(survey.body()); }

  std::vector<int> sites;
  double most_trips = 0;
  bool share_array = false;  // a loop that the user marked parallel uses one from outside it

 private:
  bool is_free(const Stmt& stmt) const {
    return stmt.kind == StmtKind::For && survey_.facts.loops[stmt.site].is_parallel;
  }

  // The loop that is all that the block does. Each of its lanes can repeat the rest.
  const Stmt* sole_loop(const Block& block) const {
    if (block.empty()) {
      return nullptr;
    }
    const Nest& nest = survey_.nest;
    const Stmt& last = block.back();
    VariableSet changing = assigned_variables(last);
    changing.insert(nest.accumulated());
    const bool can_repeat = std::all_of(block.begin(), block.end() - 1, [&](const Stmt& stmt) {
      return stmt.kind == StmtKind::Assign && !nest.loads_written_array(stmt.value) &&
             !changing.contains(stmt.variable) && !mentions(stmt.value, stmt.variable);
    });
    if (can_repeat && last.kind == StmtKind::If && last.otherwise.empty() &&
        !nest.loads_written_array(last.value)) {
      return sole_loop(last.body);
    }
    return can_repeat && is_free(last) && !nest.loads_written_array(last.end) ? &last : nullptr;
  }

  double longest_marked(const Block& block) const {
    double longest = 0;
    for_each_stmt(block, [&](const Stmt& stmt) {
      longest = is_promised(stmt) ? std::max(longest, survey_.trips(stmt.site)) : longest;
    });
    return longest;
  }

  void visit(const Block& block) {
    for (const Stmt& stmt : block) {
      if (!try_sharing(stmt)) {
        visit(stmt.body);
        visit(stmt.otherwise);
      }
    }
  }

  bool try_sharing(const Stmt& loop) {
    if (!is_free(loop) || !survey_.nest.loops[loop.site].ordered.empty()) {
      return false;
    }
    std::vector<int> nested = {loop.site};
    double trips = survey_.trips(loop.site);
    const Stmt* innermost = &loop;
    while (const Stmt* inner = sole_loop(innermost->body)) {
      if (!is_promised(*inner) && trips >= kGangLanes) {
        break;
      }
      nested.push_back(inner->site);
      trips *= survey_.trips(inner->site);
      innermost = inner;
    }
    const VariableSet own = declared_arrays(loop);
    if (holds_promised_loop(*innermost) &&
        (!own.empty() || !is_promised(loop) || longest_marked(innermost->body) > trips)) {
      return false;
    }
    if (!is_promised(loop) && !is_promised(*innermost) && trips < kWorthSharing) {
      return false;
    }
    sites.insert(sites.end(), nested.begin(), nested.end());
    most_trips = std::max(most_trips, trips);
    for (const Variable& used : used_variables(loop)) {
      const int array = survey_.nest.array_of(used);
      share_array |= array >= 0 && survey_.nest.arrays[array].is_private &&
                     !own.contains(whole_of(used)) &&
                     std::max(loop.marking, innermost->marking) == Marking::Parallel;
    }
    return true;
  }

  const Survey& survey_;
};

class Provider {
 public:
  Provider(const Survey& survey, const Leaning& leaning, Decision& decision)
      : survey_(survey),
        nest_(survey.nest),
        leaning_(leaning),
        choice_(decision.choice),
        mapping_(decision.choice.mapping),
        geometry_(decision.geometry) {}

  void run() {
    choice_.split_loop = -1;
    geometry_.splits = 1;
    if (survey_.target.is_cpu) {
      suit_cpu();
    } else {
      suit_groups();
    }
    limit_scratch();
  }

 private:
  // Iterations that advance together would need a copy each.
  void suit_cpu() {
    mapping_.unroll = 1;
    choice_.streams.clear();
    if (choice_.is_lockstep) {
      choice_.is_lockstep = false;
      choice_.lane_dimension = static_cast<int>(survey_.band.size()) - 1;
    }
  }

  void suit_groups() {
    const GangLoops gang(survey_);
    const Mapping usual = mapping_;
    const bool was_points = choice_.strategy == Strategy::Points;
    if (gang.share_array && std::ranges::count(choice_.tallies, TallyPlace::PerWorker) == 0) {
      const auto largest = static_cast<double>(survey_.target.max_group_size);
      const int most = power_of_two_below(
          largest, 1, leaning_.group_size > 0 ? leaning_.group_size : kGangLanes);
      const int lanes = power_of_two_above(gang.most_trips, std::min(kFewestGangLanes, most), most);
      choice_.strategy = Strategy::Rows;
      choice_.vector_loops = gang.sites;
      mapping_ = {.group_size = lanes, .lanes = lanes};
      choice_.layouts.clear();
    }
    if (choice_.strategy == Strategy::Rows && shared_bytes() > survey_.target.shared_bytes) {
      choice_.strategy = Strategy::Points;
      choice_.vector_loops.clear();
      mapping_ = {.group_size = usual.group_size,
                  .lanes = was_points                 ? usual.lanes
                           : survey_.band.size() == 1 ? usual.group_size
                                                      : std::min(kRowLanes, usual.group_size)};
    }
    if (team_arrays().size() < declared_arrays(nest_.body[0]).size()) {
      mapping_.width = 1;
      mapping_.unroll = 1;
      mapping_.shift = 0;
      choice_.layouts.clear();
    }
  }

  VariableSet team_arrays() const {
    return choice_.strategy == Strategy::Rows ? declared_outside(nest_.body, choice_.vector_loops)
                                              : VariableSet();
  }

  double bytes_of(int array) const {
    return static_cast<double>(survey_.facts.touched[array].size() *
                               size_of(nest_.arrays[array].pointer->type));
  }

  // At most, under Rows.
  int64_t shared_bytes() const {
    const int teams = mapping_.group_size / mapping_.lanes;
    double own = 0;
    for (const Variable& pointer : team_arrays()) {
      const int array = nest_.array_of(pointer);
      const double copies = teams * bytes_of(array);
      own += is_constant(nest_.arrays[array].length) && copies <= kGroupArrayBytes ? copies : 0;
    }
    const int64_t exchange = 8 * int64_t{mapping_.group_size} / std::max(choice_.shuffle_width, 1);
    int64_t others = std::ssize(variables_of(nest_.accumulators)) * exchange;
    for (const TallyRoom& room : choice_.tally_rooms) {
      others += 8 * room.length;
    }
    for (const int site : choice_.vector_loops) {
      const LoopInfo& loop = nest_.loops[site];
      const int64_t terms =
          8 * (int64_t{mapping_.group_size} * mapping_.unroll + 3 * int64_t{teams});
      others += std::ssize(loop.reductions) * (loop.ordered.empty() ? exchange : terms);
    }
    constexpr int64_t kHandedOver = 8;  // values, from a leader to its team
    return std::min(static_cast<int64_t>(own), kGroupArrayBytes) + others + 8 * kHandedOver * teams;
  }

  void limit_scratch() {
    const VariableSet of_teams = team_arrays();
    const bool is_cpu = survey_.target.is_cpu;
    double lane_bytes = 0;
    double team_bytes = 0;
    bool is_fixed = true;
    for (const Variable& pointer : declared_arrays(nest_.body[0])) {
      const int array = nest_.array_of(pointer);
      (of_teams.contains(pointer) ? team_bytes : lane_bytes) += bytes_of(array);
      is_fixed = is_fixed && is_constant(nest_.arrays[array].length);
    }
    const int teams = mapping_.group_size / mapping_.lanes;
    const bool has_views = std::ranges::any_of(
        nest_.arrays, [](const Array& array) { return array.is_private && array.pointer->viewed; });
    if (is_fixed && !has_views &&
        lane_bytes <= static_cast<double>(is_cpu ? kTaskArrayBytes : kLaneArrayBytes) &&
        teams * team_bytes <= kGroupArrayBytes) {
      return;
    }
    const auto group_bytes = [&] {
      const int owners = mapping_.group_size / mapping_.lanes;
      return std::max(mapping_.group_size * lane_bytes + owners * team_bytes, 1.0);
    };
    while (mapping_.group_size > 1 && group_bytes() > kScratchBytes) {
      mapping_.group_size /= 2;
      mapping_.lanes = std::min(mapping_.lanes, mapping_.group_size);
    }
    const int64_t resident =
        survey_.target.compute_units * survey_.target.lanes_per_unit / mapping_.group_size;
    // A CPU's tasks bound the length of its floating sums, so only memory limits them.
    const int64_t fitting = static_cast<int64_t>(kScratchBytes / group_bytes());
    geometry_.workers = std::clamp<int64_t>(is_cpu ? fitting : std::min(fitting, resident), 1,
                                            std::max<int64_t>(geometry_.workers, 1));
  }

  const Survey& survey_;
  const Nest& nest_;
  const Leaning& leaning_;
  Choice& choice_;
  Mapping& mapping_;
  Geometry& geometry_;
};

}  // namespace

void provide_for_private_arrays(const Survey& survey, const Leaning& leaning, Decision& decision) {
  if (survey.nest.has_private_arrays()) {
    Provider(survey, leaning, decision).run();
  }
}

}  // namespace pp::compiler
