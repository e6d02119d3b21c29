#include "schedule/choose_tallies.hpp"

#include <algorithm>
#include <numeric>

#include "schedule/bursts.hpp"

namespace pp::compiler {
namespace {

constexpr int kGroupSize = 256;
constexpr int kFewestLanes = 32;

// A body of this many nodes leaves registers for the largest groups.
constexpr int kLightBody = 64;

// More would leave too few groups on a unit, on any GPU.
constexpr int64_t kMostSharedBytes = 48 << 10;

// A unit's shared memory is about this many times what one group may declare.
constexpr int64_t kGroupsPerUnit = 4;

// Atomics are worth a trial if private copies are expected to gain less than this factor.
constexpr double kCloseCall = 8;

constexpr int64_t kScratchBytes = int64_t{64} << 20;
constexpr int kScratchGroupSize = 64;

// Its lanes wait for each other twice in every tile.
constexpr int kStagingGroupSize = 128;

// Few values, so that similar lengths share their code.
constexpr int64_t kLengthStep = 4;

// Teams and accumulators exchange values through shared memory too.
int64_t find_budget(const Survey& survey, bool may_have_teams) {
  const int64_t bytes = std::min(survey.target.shared_bytes, kMostSharedBytes);
  const bool is_alone = !may_have_teams && survey.nest.accumulators.empty();
  return survey.nest.has_private_arrays() ? bytes / 6 : is_alone ? bytes : bytes / 2;
}

int64_t count_resident(const Target& target, int group_size, int64_t shared_bytes) {
  const int64_t fitting = kGroupsPerUnit * target.shared_bytes / std::max<int64_t>(shared_bytes, 1);
  return target.compute_units *
         std::max<int64_t>(1, std::min(target.lanes_per_unit / group_size, fitting));
}

TallyRoom lane_room(int64_t length, int64_t stride) {
  const int64_t steps = (length + stride * kLengthStep - 1) / (stride * kLengthStep);
  return {std::max<int64_t>(steps, 1) * kLengthStep, stride};
}

// The most lanes whose copies fit, or 0.
int count_lanes(const Target& target, int64_t budget, int64_t lane_bytes) {
  const int64_t lanes = std::min(budget / lane_bytes, target.max_group_size);
  return lanes < kFewestLanes ? 0 : power_of_two_below(static_cast<double>(lanes), 1, kGroupSize);
}

// The length of the tally's rows, if the loop's counter is always the column. Otherwise 0.
int64_t find_stride(const Survey& survey, const Tally& tally, int loop) {
  const Nest& nest = survey.nest;
  const int array = nest.array_of(tally.array);
  uint64_t stride = 0;
  for (const int site : survey.sites_in(0)) {
    const AccessFacts& known = survey.facts.accesses[site];
    if (nest.accesses[site].array != array) {
      continue;
    }
    if (known.coefficient_of(nest.loops[loop].counter) != 1) {
      return 0;
    }
    const Wide offset = known.constant - survey.facts.touched[array].low;
    stride = std::gcd(stride, static_cast<uint64_t>(magnitude(offset)));
    for (const auto& [symbol, coefficient, range] : known.terms) {
      if (!is_read_of(symbol, nest.loops[loop].counter)) {
        stride = std::gcd(stride, static_cast<uint64_t>(magnitude(coefficient)));
      }
    }
  }
  const bool holds_row = static_cast<double>(stride) >= survey.trips(loop) &&
                         stride <= static_cast<uint64_t>(survey.tally_length(tally));
  return holds_row && survey.tally_length(tally) <= INT32_MAX ? static_cast<int64_t>(stride) : 0;
}

class TallyPlacer {
 public:
  TallyPlacer(const Survey& survey, const Leaning& leaning, Decision& decision)
      : survey_(survey),
        leaning_(leaning),
        tallies_(survey.nest.tallies),
        choice_(decision.choice),
        workers_(decision.geometry.workers),
        has_loops_(holds_loops(survey.body())) {}

  bool run() {
    const auto repeatable = std::ranges::count(tallies_, true, &Tally::is_repeatable);
    choice_.tallies.assign(tallies_.size(), TallyPlace::Atomics);
    choice_.tally_rooms.assign(tallies_.size(), {});
    int64_t budget = find_budget(survey_, has_loops_ && repeatable == 0);
    int& group_size = choice_.mapping.group_size;
    const bool is_in_scratch = repeatable > 0 && !place_in_lanes(budget);
    if (repeatable == 0 && !has_loops_ && survey_.body_size() <= kLightBody &&
        survey_.points >= static_cast<double>(survey_.target.compute_units) * 16 * kGroupSize) {
      // Every group clears and merges a copy, so make them few.
      group_size =
          power_of_two_below(static_cast<double>(survey_.target.max_group_size), 1, 4 * kGroupSize);
    }
    // Where lanes have their own copies, the others get no more than they need.
    budget = (budget - used_) / std::max<int64_t>(1, std::ssize(tallies_) - repeatable);
    for (size_t i = 0; i < tallies_.size(); i++) {
      if (!tallies_[i].is_repeatable) {
        place_in_group(i, budget, repeatable > 0);
      }
    }
    if (is_in_scratch) {
      place_in_scratch();
    } else if (used_ > 0) {
      workers_ = count_resident(survey_.target, group_size, used_);
    }
    return repeatable > 0;
  }

 private:
  // A bundle's general code borrows the geometry of a generic choice, and has copies in scratch.
  bool place_in_lanes(int64_t budget) {
    int64_t lane_bytes = 0;
    for (const Tally& tally : tallies_) {
      const int64_t length = lane_room(survey_.tally_length(tally), 1).length;
      lane_bytes += tally.is_repeatable ? length * size_of(tally.array->type) : 0;
    }
    const int lanes = survey_.is_generic || survey_.nest.has_private_arrays()
                          ? 0
                          : count_lanes(survey_.target, budget, lane_bytes);
    for (size_t i = 0; i < tallies_.size() && lanes > 0; i++) {
      if (tallies_[i].is_repeatable) {
        choice_.tallies[i] = TallyPlace::PerLane;
        choice_.tally_rooms[i] = lane_room(survey_.tally_length(tallies_[i]), 1);
        choice_.mapping.group_size = lanes;
      }
    }
    used_ = lanes * lane_bytes;
    return lanes > 0;
  }

  void place_in_scratch() {
    int64_t lane_bytes = 0;
    for (size_t i = 0; i < tallies_.size(); i++) {
      if (tallies_[i].is_repeatable) {
        choice_.tallies[i] = TallyPlace::PerWorker;
        lane_bytes += std::max<int64_t>(survey_.tally_length(tallies_[i]), 1) *
                      size_of(tallies_[i].array->type);
      }
    }
    const Target& target = survey_.target;
    const int64_t lanes =
        std::min(target.compute_units * target.lanes_per_unit / 4, kScratchBytes / lane_bytes);
    int& group_size = choice_.mapping.group_size;
    group_size =
        power_of_two_below(static_cast<double>(lanes), 1, std::min(group_size, kScratchGroupSize));
    workers_ = std::max<int64_t>(1, lanes / group_size);
  }

  void place_in_group(size_t number, int64_t budget, bool is_frugal) {
    const Tally& tally = tallies_[number];
    const int64_t size = size_of(tally.array->type);
    const int64_t length = survey_.tally_length(tally);
    const auto below = [](int64_t count) {
      return int64_t{power_of_two_below(static_cast<double>(count), 1, INT32_MAX / 2)};
    };
    const bool fits = length * size <= budget;
    const int64_t slot_bytes = fits ? size : size + size_of(Type::I32);
    int64_t room = below(budget / slot_bytes);
    room = fits && room < length ? budget / size : room;
    room = fits && is_frugal ? std::min(room, below(2 * length)) : room;
    // Few updates of each element contend little, and do not repay every group's copy.
    const auto merged = static_cast<double>(
        std::min(length, room) *
        count_resident(survey_.target, choice_.mapping.group_size, room * slot_bytes));
    const double gain = survey_.tally_updates(tally) / std::max(merged, 1.0);
    const bool pays = fits || gain >= kCloseCall;
    const bool is_flipped = leaning_.flips_tallies && (!fits || gain < kCloseCall);
    if (size < 4 || pays == is_flipped || (!fits && (room < kGroupSize || length > INT32_MAX))) {
      return;
    }
    choice_.tallies[number] = fits ? TallyPlace::PerGroup : TallyPlace::Cached;
    choice_.tally_rooms[number].length = room;
    used_ += room * slot_bytes;
  }

  const Survey& survey_;
  const Leaning& leaning_;
  const std::vector<Tally>& tallies_;
  Choice& choice_;
  int64_t& workers_;
  bool has_loops_;
  int64_t used_ = 0;  // bytes of shared memory
};

}  // namespace

std::optional<Decision> choose_striped_tallies(const Survey& survey, const Leaning& leaning) {
  const Nest& nest = survey.nest;
  const int loop = survey.band.back()->site;
  if (nest.tallies.empty() || survey.band.size() < 2 || survey.is_generic ||
      nest.has_private_arrays() || leaning.flips_tallies) {
    return std::nullopt;
  }
  Choice choice{.strategy = Strategy::Points,
                .lane_dimension = static_cast<int>(survey.band.size()) - 1,
                .shuffle_width = static_cast<int>(survey.target.shuffle_width)};
  int64_t lane_bytes = 0;
  for (const Tally& tally : nest.tallies) {
    const int64_t stride = find_stride(survey, tally, loop);
    if (stride == 0) {
      return std::nullopt;
    }
    choice.tallies.push_back(TallyPlace::PerLane);
    choice.tally_rooms.push_back(lane_room(survey.tally_length(tally), stride));
    lane_bytes += choice.tally_rooms.back().length * size_of(tally.array->type);
  }
  const int lanes = count_lanes(survey.target, find_budget(survey, false), lane_bytes);
  if (survey.trips(loop) > lanes) {
    return std::nullopt;
  }
  choice.mapping = {.group_size = lanes, .lanes = power_of_two_above(survey.trips(loop), 1, lanes)};
  return Decision{std::move(choice), {count_resident(survey.target, lanes, lanes * lane_bytes)}};
}

std::optional<Decision> choose_staged_tallies(const Survey& survey, const Leaning& leaning,
                                              int64_t workers) {
  const Nest& nest = survey.nest;
  const auto needs_team = [](const Stmt& stmt) {
    return is_loop(stmt) &&
           (stmt.kind == StmtKind::While || !is_constant(stmt.end) ||
            any_stmt(stmt, [](const Stmt& inner) { return inner.kind == StmtKind::Atomic; }));
  };
  const auto holds_such = [&](const Stmt& stmt) { return any_stmt(stmt, needs_team); };
  if (nest.tallies.empty() || survey.is_generic || nest.has_private_arrays() ||
      leaning.flips_tallies || needs_checks(survey.facts) || survey.points > INT32_MAX ||
      std::ranges::any_of(survey.body(), holds_such)) {
    return std::nullopt;
  }
  int64_t lane_bytes = 0;
  bool has_long_burst = false;
  for (const Tally& tally : nest.tallies) {
    const int64_t size = size_of(tally.array->type);
    const int64_t length = survey.tally_length(tally);
    const std::vector<Burst> bursts = find_bursts(nest, survey.body(), tally.array);
    if (tally.is_repeatable || size < 4 || length * size <= find_budget(survey, false) ||
        length > INT32_MAX || bursts.empty()) {
      return std::nullopt;
    }
    for (const Burst& burst : bursts) {
      lane_bytes += staged_bytes(burst);
      has_long_burst = has_long_burst || burst.amounts.size() > 1;
    }
  }
  const int64_t budget = std::min(find_budget(survey, false), survey.usable_shared_bytes());
  const int lanes = std::min(count_lanes(survey.target, budget, lane_bytes),
                             leaning.group_size > 0 ? leaning.group_size : kStagingGroupSize);
  if (!has_long_burst || lanes < std::max<int64_t>(kLongestBurst, survey.target.shuffle_width)) {
    return std::nullopt;
  }
  const int along = survey.band.size() == 1
                        ? lanes
                        : power_of_two_above(survey.trips(survey.lane_loop()), 4, lanes);
  return Decision{{.strategy = Strategy::Points,
                   .lane_dimension = survey.lane_dimension,
                   .mapping = {.group_size = lanes, .lanes = along},
                   .shuffle_width = static_cast<int>(survey.target.shuffle_width),
                   .tallies = std::vector(nest.tallies.size(), TallyPlace::Staged)},
                  {workers}};
}

bool place_tallies(const Survey& survey, const Leaning& leaning, Decision& decision) {
  return !survey.nest.tallies.empty() && TallyPlacer(survey, leaning, decision).run();
}

}  // namespace pp::compiler
