// Choosing tiles for a convolution or a transpose, for devices that run groups of lanes.
#include <algorithm>
#include <cmath>

#include "schedule/tiles.hpp"
#include "schedule/windows.hpp"

namespace pp::compiler {
namespace {

// With fewer rows or columns, most of a tile would be empty.
constexpr double kFewestPoints = 16;

// The trips of a sliding loop are compiled in, so they should be those of a filter.
constexpr double kMaxSlide = 64;

// Layers are compiled in too, and each takes shared memory. A picture has at most this many.
constexpr double kMaxLayers = 4;

// With less work than this, no gain would repay a compilation for each size of filter.
constexpr double kWorthSpecialising = 1e5;

// A 3 x 3 filter's loads are cheap enough as vectors.
constexpr double kFewestShared = 10;

// Expression nodes in all of a lane's points, before loops are unrolled.
constexpr int kMaxCopiedNodes = 2000;

// The points that repay compiling the body once more.
constexpr double kPointsPerCopy = 1e5;

struct Candidate {
  int site = 0;
  Window window;
  bool is_transposed = false;
  bool can_stage = false;
  Slide layers;
};

struct Plan {
  int row_dimension = 0;
  std::vector<Candidate> candidates;
  double saved = 0;  // bytes of traffic
};

// Whether it can be evaluated at any point, even outside the band.
bool is_total(const Survey& survey, const Expr& index) {
  return !survey.nest.depends_on_data(index) && !any_node(index, [&](const Expr& node) {
    if (node->op != Op::Divide && node->op != Op::Remainder) {
      return false;
    }
    const std::optional<Scalar> divisor = try_evaluate(node->operands[1], survey.arguments.scalars);
    return !divisor || divisor->i <= 0 || (survey.is_generic && !is_constant(node->operands[1]));
  });
}

bool can_compile_in(const Survey& survey, const Slide& slide) {
  if (slide.loop < 0) {
    return true;
  }
  const Expr& count = survey.nest.loops[slide.loop].count;
  const bool may_fix = !survey.is_generic && survey.operations() >= kWorthSpecialising &&
                       !any_node(count, [](const Expr& node) { return !is_integer(node->type); });
  return (is_constant(count) || may_fix) && survey.trips(slide.loop) >= 1 &&
         survey.trips(slide.loop) <= kMaxSlide;
}

Plan plan_for(const Survey& survey, int row_dimension) {
  const Nest& nest = survey.nest;
  const int row_loop = survey.band[row_dimension]->site;
  Plan plan{row_dimension};
  for (const int site : survey.sites_in(0)) {
    const Access& access = nest.accesses[site];
    if (access.kind != AccessKind::Read || !nest.arrays[access.array].is_constant ||
        !is_total(survey, access.index)) {
      continue;
    }
    const double as_is = survey.traffic(site, survey.lane_loop());
    const double turned = survey.traffic(site, row_loop);
    const Variable& row = nest.loops[row_loop].counter;
    const Window window = find_window(nest, site, row, nest.loops[survey.lane_loop()].counter);
    if (!can_compile_in(survey, window.down) || !can_compile_in(survey, window.across)) {
      continue;
    }
    auto trips = [&](const Slide& slide) { return slide.loop < 0 ? 1 : survey.trips(slide.loop); };
    const double shared = trips(window.down) * trips(window.across);
    const std::vector<int> inner = find_layers(nest, window, survey.band.back()->site + 1);
    const bool has_layers = inner.size() == 1 && shared >= kFewestShared &&
                            nest.depends_on_inputs_only(nest.loops[inner[0]].count) &&
                            can_compile_in(survey, {inner[0]}) && trips({inner[0]}) <= kMaxLayers;
    const bool can_stage = inner.empty() || has_layers;
    const bool is_transposed = inner.empty() && mentions(window.index, row) && 2 * turned <= as_is;
    const bool is_reused = can_stage ? shared >= kFewestShared : trips(window.down) >= 3;
    if (is_transposed || is_reused) {
      plan.candidates.push_back(
          {site, window, is_transposed, can_stage, {has_layers ? inner[0] : -1}});
      plan.saved += as_is - (is_transposed ? turned : as_is) / (can_stage ? shared : 2);
    }
  }
  return plan;
}

void compile_in(const Survey& survey, const Slide& slide, Choice& choice) {
  for (const Variable& input : survey.nest.shape_inputs) {
    if (slide.loop >= 0 && mentions(survey.nest.loops[slide.loop].count, input)) {
      const std::pair fixed(input, survey.arguments.scalars.at(input.get()).i);
      if (std::ranges::count(choice.fixed_inputs, fixed) == 0) {
        choice.fixed_inputs.push_back(fixed);
      }
    }
  }
}

// Gives whether shared memory holds every window that can be staged.
bool stage_windows(const Survey& survey, const Plan& plan, Tiling& tiling) {
  tiling.staging.clear();
  auto bytes = static_cast<double>(survey.usable_shared_bytes());
  for (const auto& [site, window, is_transposed, can_stage, layers] : plan.candidates) {
    auto halo = [&](const Slide& slide) {
      return slide.loop < 0 ? 0 : survey.trips(slide.loop) - 1;
    };
    const Type type = survey.nest.arrays[survey.nest.accesses[site].array].pointer->type;
    if (can_stage) {
      bytes -= (tiling.rows + halo(window.down)) * (tiling.columns + halo(window.across) + 1) *
               (halo(layers) + 1) * static_cast<double>(size_of(type));
      if (bytes < 0) {
        return false;
      }
      tiling.staging.push_back(StagedWindow{site, is_transposed}.number());
    }
  }
  return true;
}

}  // namespace

std::optional<Choice> choose_window_tiles(const Survey& survey, const Leaning& leaning) {
  const double columns = survey.trips(survey.lane_loop());
  const bool has_loops = survey.band.back()->site + 1 < std::ssize(survey.nest.loops);
  bool has_rows = false;
  Plan plan;
  for (int row = 0; row < std::ssize(survey.band) && columns >= kFewestPoints; row++) {
    if (row != survey.lane_dimension && survey.trips(survey.band[row]->site) >= kFewestPoints) {
      has_rows = true;
      plan = std::max(plan_for(survey, row), plan,
                      [](const Plan& a, const Plan& b) { return a.saved < b.saved; });
    }
  }
  const bool gains = 4 * plan.saved > survey.traffic(survey.sites_in(0), survey.lane_loop());
  // A stencil's points share loads too, so tiles with no window are worth a trial.
  if (leaning.flips_tiles ? gains || !has_rows || has_loops : !gains) {
    return std::nullopt;
  }
  Choice choice = start_tiles(survey, kTileGroupSize, plan.row_dimension);
  for (const Candidate& candidate : plan.candidates) {
    compile_in(survey, candidate.window.down, choice);
    compile_in(survey, candidate.window.across, choice);
    compile_in(survey, candidate.layers, choice);
  }
  Tiling& tiling = choice.tiling;
  const bool transposes = std::ranges::any_of(plan.candidates, &Candidate::is_transposed);
  tiling.columns =
      power_of_two_below(std::min(columns, 64.0) * or_one(leaning.lanes_factor), 16, 128);
  tiling.lane_columns = 1;
  const int lanes_down = kTileGroupSize / tiling.columns;
  const double lanes = 2.0 * static_cast<double>(survey.target.compute_units) * kTileGroupSize;
  const double most = std::min({transposes  ? 16.0
                                : has_loops ? 8.0
                                            : 4.0,
                                survey.points / lanes, survey.points / kPointsPerCopy,
                                survey.trips(survey.band[plan.row_dimension]->site) / lanes_down,
                                static_cast<double>(kMaxCopiedNodes) / survey.body_size()});
  tiling.lane_rows = power_of_two_below(std::max(most, 2.0) * or_one(leaning.tile_factor), 1, 16);
  tiling.rows = lanes_down * tiling.lane_rows;
  if (leaning.flips_strategy && !transposes) {
    return choice;
  }
  while (!stage_windows(survey, plan, tiling) && tiling.lane_rows > 2) {
    tiling.rows = lanes_down * (tiling.lane_rows /= 2);
  }
  return choice;
}

}  // namespace pp::compiler
