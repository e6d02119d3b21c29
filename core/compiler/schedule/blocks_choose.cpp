// Whether blocks pay on a CPU, and how large they are.
#include <algorithm>
#include <cmath>

#include "schedule/blocks.hpp"
#include "schedule/lockstep.hpp"
#include "schedule/strips.hpp"

namespace pp::compiler {
namespace {

// Smaller contractions are over before packing pays.
constexpr double kLeastRows = 4;
constexpr double kLeastColumns = 12;
constexpr double kLeastDepth = 8;
constexpr double kLeastSteps = 1 << 18;
constexpr double kStepsPerThread = 1 << 19;

constexpr size_t kMostOperands = 12;
constexpr size_t kMostKept = 16;

// With more expression nodes than this, a step's own temporaries need the registers.
constexpr int kLightStep = 24;

// Packed columns stay in the second-level cache while every row of the block passes by.
constexpr int kDepth = 256;
constexpr double kPackedBytes = 512 << 10;
constexpr double kStateBytes = 1 << 20;
constexpr int kLeastSide = 64;
constexpr int kLongestSide = 1024;

constexpr double kLeastTransposedSide = 24;
constexpr double kLeastTransposedPoints = 1 << 14;

// A transposed tile's buffers stay in the first-level cache, and its rows are several lines long.
constexpr double kBufferBytes = 32 << 10;
constexpr int64_t kTransposedRowBytes = 256;
constexpr size_t kMostBuffers = 4;

double bytes_of(const std::vector<Variable>& variables) {
  int64_t bytes = 0;
  for (const Variable& variable : variables) {
    bytes += size_of(variable->type);
  }
  return static_cast<double>(std::max<int64_t>(bytes, 4));
}

int count_register_rows(const Contraction& contraction, const PointState& state) {
  int nodes = 0;
  for (const Stmt& stmt : contraction.step) {
    for_each_node(stmt, [&](const Expr&) { nodes++; });
  }
  const int rows = kRegisterRows / std::max(1, static_cast<int>(state.carried.size()));
  return std::clamp(kRegisterRows * kLightStep / std::max(nodes, 1), 1, std::max(rows, 1));
}

bool is_read_along_depth(const Survey& survey, const Operand& operand, int depth_loop) {
  double gain = 0;
  for_each_node(operand.value, [&](const Expr& node) {
    if (node->op == Op::Load && node->site >= 0) {
      gain +=
          survey.traffic(node->site, survey.lane_loop()) - survey.traffic(node->site, depth_loop);
    }
  });
  return operand.is_by_column && gain > 0;
}

int64_t element_size(const Survey& survey, int site) {
  return size_of(survey.nest.arrays[survey.nest.accesses[site].array].pointer->type);
}

// The accesses that are contiguous along one dimension, and use a line per step of the other.
std::vector<int> sites_along(const Survey& survey, int dimension, int other) {
  std::vector<int> sites = survey.sites_in(0);
  std::erase_if(sites, [&](int site) {
    auto stride = [&](int of) {
      return magnitude(survey.facts.accesses[site].coefficient_of(survey.band[of]->variable));
    };
    return stride(dimension) != 1 || stride(other) * element_size(survey, site) < kLineBytes;
  });
  return sites;
}

// Whether the load can be made for a whole tile before any of the tile's points runs.
bool can_buffer(const Survey& survey, int site) {
  const Nest& nest = survey.nest;
  const Access& access = nest.accesses[site];
  return access.kind == AccessKind::Read && nest.arrays[access.array].is_constant &&
         is_unconditional(nest, access.scope) && !nest.depends_on_data(access.index) &&
         survey.facts.accesses[site].safety == Safety::Proved;
}

}  // namespace

std::optional<Decision> choose_product(const Survey& survey, const Leaning& leaning) {
  const double columns = survey.trips(survey.lane_loop());
  if (survey.is_generic || survey.band.size() < 2 || columns < kLeastColumns ||
      survey.nest.has_private_arrays()) {
    return std::nullopt;
  }
  const std::optional<SurveyedContraction> found = survey_contraction(survey);
  if (!found || found->row_dimension < 0) {
    return std::nullopt;
  }
  const double rows = survey.trips(survey.band[found->row_dimension]->site);
  const double steps = survey.points * survey.trips(found->site);
  const PointState state = find_state(survey.nest, *found);
  if (rows < kLeastRows || survey.trips(found->site) < kLeastDepth || steps < kLeastSteps ||
      found->operands.size() > kMostOperands || state.kept.size() > kMostKept ||
      state.carried.empty()) {
    return std::nullopt;
  }

  Decision decision{.choice = {.strategy = Strategy::Blocks,
                               .lane_dimension = survey.lane_dimension,
                               .tiling = {.row_dimension = found->row_dimension}}};
  Tiling& tiling = decision.choice.tiling;
  std::vector<Variable> packed;
  for (const Operand& operand : found->operands) {
    tiling.staging.push_back(is_read_along_depth(survey, operand, found->site));
    if (operand.is_by_column) {
      packed.push_back(operand.variable);
    }
  }
  tiling.lane_rows = count_register_rows(*found, state);
  tiling.depth = static_cast<int>(kDepth * or_one(leaning.depth_factor));
  tiling.columns =
      power_of_two_below(kPackedBytes * or_one(leaning.tile_factor) / kDepth / bytes_of(packed),
                         kLeastSide, kLongestSide);
  tiling.rows = power_of_two_below(kStateBytes / tiling.columns / bytes_of(state.kept), kLeastSide,
                                   kLongestSide);

  // Square blocks need the least packing. The rows are cut to make up the number of blocks.
  const double workers = std::clamp(std::floor(steps / kStepsPerThread), 1.0,
                                    static_cast<double>(survey.target.compute_units));
  const double side = std::sqrt(survey.points / (workers * blocks_per_worker(*found)));
  const double width = power_of_two_above(side, kLeastSide, tiling.columns);
  decision.geometry = {.workers = std::llround(workers),
                       .splits = std::llround(std::ceil(columns / width))};
  return decision;
}

std::optional<Transposition> choose_transposition(const Survey& survey, const Leaning& leaning) {
  int lane = survey.lane_dimension;
  int row = -1;
  size_t most = 0;
  for (int other = 0; other < std::ssize(survey.band); other++) {
    const size_t crossing = other == lane ? 0 : sites_along(survey, other, lane).size();
    if (crossing > most && survey.trips(survey.band[other]->site) >= kLeastTransposedSide) {
      row = other;
      most = crossing;
    }
  }
  if (row < 0 || survey.is_generic || survey.points < kLeastTransposedPoints ||
      survey.trips(survey.lane_loop()) < kLeastTransposedSide || survey.nest.has_private_arrays()) {
    return std::nullopt;
  }
  auto is_store = [&](int site) { return survey.nest.accesses[site].kind != AccessKind::Read; };
  if (std::ranges::count_if(sites_along(survey, row, lane), is_store) >
      std::ranges::count_if(sites_along(survey, lane, row), is_store)) {
    std::swap(row, lane);
  }

  Tiling tiling{.row_dimension = row};
  int64_t narrowest = 8;
  for (const int site : sites_along(survey, lane, row)) {
    narrowest = std::min(narrowest, element_size(survey, site));
  }
  int64_t buffered = 0;
  for (const int site : sites_along(survey, row, lane)) {
    if (can_buffer(survey, site) && tiling.staging.size() < kMostBuffers) {
      tiling.staging.push_back(site);
      buffered += element_size(survey, site);
    }
  }
  tiling.columns = static_cast<int>(kTransposedRowBytes / narrowest);
  const double fitting =
      kBufferBytes / static_cast<double>(tiling.columns * std::max<int64_t>(buffered, 4));
  tiling.rows = power_of_two_below(fitting * or_one(leaning.tile_factor), 16, 256);
  return Transposition{lane, std::move(tiling)};
}

}  // namespace pp::compiler
