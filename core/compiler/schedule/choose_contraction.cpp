// Choosing the tiles of a contraction, for devices that run groups of lanes.
#include <algorithm>
#include <cmath>

#include "analysis/liveness.hpp"
#include "schedule/contraction.hpp"
#include "schedule/tiles.hpp"

namespace pp::compiler {
namespace {

// With fewer rows, columns or trips, most of a tile would be empty.
constexpr double kFewestPoints = 16;
constexpr double kFewestTrips = 8;

// Of all the values that a lane's points carry through the inner loop.
constexpr int64_t kCarriedBytes = 256;

// Expression nodes in all of a lane's points; past this, compiling takes longer than it gains.
constexpr int kMaxCopiedNodes = 8000;

// The work that repays compiling the body for one more point.
constexpr double kOperationsPerCopy = 1e7;

class ContractionChooser {
 public:
  ContractionChooser(const Survey& survey, const Leaning& leaning,
                     const SurveyedContraction& contraction)
      : survey_(survey),
        leaning_(leaning),
        contraction_(contraction),
        choice_(start_tiles(survey, group_size(), contraction.row_dimension)) {}

  std::optional<Choice> run() {
    const bool has_sides = std::ranges::any_of(
        contraction_.operands, [&](const Operand& operand) { return loop_of(operand) >= 0; });
    const double trips = survey_.trips(contraction_.site);
    if (survey_.trips(survey_.lane_loop()) < kFewestPoints ||
        (has_sides ? rows() < kFewestPoints || trips < kFewestTrips
                   : trips < kTileGroupSize / 2.0)) {
      return std::nullopt;
    }
    shape_tile(has_sides);
    // Cutting the loop into pieces is the only way to fill the device with so few points.
    if (survey_.splittable_loop() != nullptr &&
        count_tiles() < static_cast<double>(survey_.target.compute_units) / 4 &&
        trips > survey_.points / kFewestPoints) {
      return std::nullopt;
    }
    const int usual = has_sides ? 16 : choice_.mapping.group_size;
    tiling_.depth = power_of_two_below(usual * or_one(leaning_.depth_factor), 4, 1024);
    while (shared_bytes() > survey_.usable_shared_bytes()) {
      tiling_.depth /= 2;
      if (tiling_.depth < 4) {
        return std::nullopt;
      }
    }
    for (const Operand& operand : contraction_.operands) {
      tiling_.staging.push_back(plan_fetch(operand).number());
    }
    return choice_;
  }

 private:
  // With wide values, a large group's tile would leave shared memory room for too few trips.
  int group_size() const {
    const bool is_wide = std::ranges::any_of(contraction_.operands, [](const Operand& operand) {
      return operand.is_by_column && size_of(operand.value->type) > 4;
    });
    const int usual = is_wide ? kTileGroupSize / 2 : kTileGroupSize;
    return leaning_.group_size > 0 ? std::clamp(leaning_.group_size, 128, kTileGroupSize) : usual;
  }

  int row_loop() const { return survey_.band[contraction_.row_dimension]->site; }
  double rows() const { return contraction_.row ? survey_.trips(row_loop()) : 1; }

  // The band's loop along which the operand varies in a tile.
  int loop_of(const Operand& operand) const {
    return operand.is_by_column                                            ? survey_.lane_loop()
           : contraction_.row && mentions(operand.value, contraction_.row) ? row_loop()
                                                                           : -1;
  }

  int extent_of(const Operand& operand) const {
    return operand.is_by_column ? tiling_.columns : loop_of(operand) >= 0 ? tiling_.rows : 1;
  }

  double count_tiles() const {
    const double columns = survey_.trips(survey_.lane_loop());
    const double share = is_constant(contraction_.guard) ? 1 : 0.5;
    return share * survey_.points / (rows() * columns) * std::ceil(rows() / tiling_.rows) *
           std::ceil(columns / tiling_.columns);
  }

  int64_t shared_bytes() const {
    int64_t bytes = 0;
    for (const Operand& operand : contraction_.operands) {
      const int extent = extent_of(operand);
      bytes += extent * size_of(operand.value->type) + (extent > 1 ? kVectorBytes : 0);
    }
    return 2 * bytes * tiling_.depth;
  }

  void set_points(int points, bool has_sides) {
    const int group_size = choice_.mapping.group_size;
    const int across = has_sides ? 16 : group_size;
    tiling_.lane_rows = has_sides ? power_of_two_above(std::sqrt(points), 1, 16) : 1;
    tiling_.lane_columns = points / tiling_.lane_rows;
    tiling_.rows = group_size / across * tiling_.lane_rows;
    tiling_.columns = across * tiling_.lane_columns;
  }

  // The most points for each lane that registers hold, and that leave every unit some tiles.
  void shape_tile(bool has_sides) {
    VariableSet own = assigned_variables(contraction_.before);
    own.insert(assigned_variables(contraction_.step));
    int64_t carried = 0;
    for (const Variable& variable : exposed_variables(contraction_.step)) {
      carried += own.contains(variable) ? size_of(variable->type) : 0;
    }
    carried = std::max<int64_t>(carried, 4);
    const double most = std::min(static_cast<double>(kCarriedBytes) / static_cast<double>(carried),
                                 static_cast<double>(kMaxCopiedNodes) / survey_.body_size());
    const double repaid = std::max(4.0, survey_.operations() / kOperationsPerCopy);
    int points = power_of_two_below(std::min(most, repaid), 1, has_sides ? 64 : 4);
    const auto units = static_cast<double>(survey_.target.compute_units);
    for (set_points(points, has_sides);
         points > 1 && (count_tiles() < 1.5 * units || tiling_.rows >= 2 * rows() ||
                        tiling_.columns >= 2 * survey_.trips(survey_.lane_loop()));) {
      set_points(points /= 2, has_sides);
    }
    set_points(power_of_two_below(points * or_one(leaning_.tile_factor), 1,
                                  power_of_two_below(2 * most, 1, 64)),
               has_sides);
  }

  Fetch plan_fetch(const Operand& operand) {
    std::vector<int> sites;
    int64_t size = size_of(operand.value->type);
    bool is_plain = operand.value->type != Type::Bool && !survey_.is_generic;
    for_each_node(operand.value, [&](const Expr& node) {
      if (node->op == Op::Load) {
        sites.push_back(node->site);
        size = std::max(size, size_of(node->type));
        is_plain = is_plain && !has_load(node->operands[0]);
      }
      is_plain = is_plain && !is_lazy(node->op);
    });
    const int side = loop_of(operand);
    // Of loads that move both ways; the others cost little in either.
    std::vector<int> moving = sites;
    std::erase_if(moving, [&](int site) {
      const Expr& index = survey_.nest.accesses[site].index;
      return side < 0 || !mentions(index, survey_.nest.loops[side].counter) ||
             !mentions(index, contraction_.counter);
    });
    Fetch fetch{.is_along_depth = side < 0 || survey_.traffic(moving, contraction_.site) <
                                                  survey_.traffic(moving, side)};
    const int loop = fetch.is_along_depth ? contraction_.site : side;
    const int values = tiling_.depth * extent_of(operand);
    const int width =
        power_of_two_below(std::min(static_cast<double>(kVectorBytes) / static_cast<double>(size),
                                    static_cast<double>(values) / choice_.mapping.group_size),
                           1, 4);
    if (!is_plain || width == 1 || std::fmod(survey_.trips(loop), width) != 0) {
      return fetch;
    }
    std::vector<Layout> layouts;
    survey_.add_layouts(layouts, loop, width, 0);
    for (const int site : sites) {
      if (layouts[site].stride == 1 && layouts[site].phase == 0) {
        choice_.layouts.resize(layouts.size());
        choice_.layouts[site].stride = 1;
        fetch.width = width;
      }
    }
    return fetch;
  }

  const Survey& survey_;
  const Leaning& leaning_;
  const SurveyedContraction& contraction_;
  Choice choice_;
  Tiling& tiling_ = choice_.tiling;
};

}  // namespace

std::optional<Choice> choose_contraction_tiles(const Survey& survey, const Leaning& leaning) {
  const std::optional<SurveyedContraction> contraction = survey_contraction(survey);
  // Loads that the source might not make are known to be safe only for this shape.
  if (!contraction || (survey.is_generic && !contraction->conditional_sites.empty())) {
    return std::nullopt;
  }
  return ContractionChooser(survey, leaning, *contraction).run();
}

}  // namespace pp::compiler
