#include "stencil/candidates.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>
#include <set>

#include "schedule/builder.hpp"
#include "stencil/model.hpp"

namespace pp::compiler::stencil {
namespace {

constexpr int kMostCellsOfLane = 32;  // each has a bit in a mask

// The code of a turn or of a tile, in operations. More takes too long to compile.
constexpr double kMostOperations = 2400;
constexpr double kMostOperationsIfSmall = 300;
constexpr size_t kMostTermsOfLane = 6000;
constexpr int kMostNodes = 64;
constexpr double kFewTaps = 9;  // of a step, which then gains little from sharing its loads

// A tiling that is expected to take so much longer than the best is not tried.
constexpr double kHopeless = 1.6;

// A lane computes every cell of an earlier node that its own cells need, so stages multiply.
size_t count_terms_of_lane(const Pass& pass, int width) {
  std::vector<std::set<Offset>> cells(pass.nodes.size());
  for (const Output& output : pass.outputs) {
    for (int x = 0; x < width; x++) {
      cells[output.node].insert({0, 0, x});
    }
  }
  size_t terms = 0;
  for (int node = static_cast<int>(pass.nodes.size()) - 1; node >= 0; node--) {
    if (pass.nodes[node].is_source()) {
      continue;
    }
    terms += cells[node].size() * pass.terms.below(pass.nodes[node].value).size();
    for (const Term& tap : pass.taps(node)) {
      if (!pass.nodes[tap.subject].is_source() && terms <= kMostTermsOfLane) {
        for (const Offset& cell : cells[node]) {
          cells[tap.subject].insert(cell + tap.offset);
        }
      }
    }
  }
  return terms;
}

// Whether a cell's taps in other rows are of use to the cells of those rows too.
bool has_diagonals(const Pass& pass) {
  for (int node = 0; node < std::ssize(pass.nodes); node++) {
    for (const Term& tap : pass.taps(node)) {
      if (tap.offset[kY] != 0 && (tap.offset[kZ] != 0 || tap.offset[kX] != 0)) {
        return true;
      }
    }
  }
  return false;
}

struct Rated {
  Tiling tiling;
  double seconds = 0;
};

class Lister {
 public:
  Lister(const Job& job, const Target& target)
      : job_(job), target_(target), grid_(job.chain().grid), is_large_(is_large(grid_)) {
    grid_.extents[kZ] = is_slab() ? job.slab_planes : grid_.extents[kZ];
  }

  double least_seconds() const { return rated_.empty() ? 0 : rated_[0].seconds; }

  std::vector<Tiling> run() {
    for (int depth = 1; depth <= kDepths.back(); depth++) {
      if (is_slab() ? depth != job_.steps : !is_deepest_for_its_passes(depth)) {
        continue;
      }
      add_depth({.scheme = target_.is_cpu ? Scheme::Caches : Scheme::Cells, .depth = depth});
      if (!target_.is_cpu) {
        add_depth({.depth = depth, .accumulates = true});
      }
    }
    std::ranges::stable_sort(rated_, {}, &Rated::seconds);
    const size_t most = !is_large_ ? 3 : target_.is_cpu ? 6 : 24;
    for (const Rated& each : rated_) {
      // The model is surer of a shape than of a depth or a scheme, so none may crowd the rest out.
      const auto is_kin = [&](const Tiling& other) {
        return other.depth == each.tiling.depth && other.scheme == each.tiling.scheme &&
               other.skews == each.tiling.skews;
      };
      if (chosen_.size() < most && each.seconds < kHopeless * rated_[0].seconds &&
          static_cast<size_t>(std::ranges::count_if(chosen_, is_kin)) < (most + 2) / 3) {
        chosen_.push_back(each.tiling);
      }
    }
    // Whether fusing pays at all is left to measurement.
    const auto fuses = [](const Tiling& tiling) { return tiling.depth > 1; };
    if (const auto fused = std::ranges::find_if(rated_, fuses, &Rated::tiling);
        fused != rated_.end() && std::ranges::none_of(chosen_, fuses)) {
      chosen_.push_back(fused->tiling);
    }
    for (size_t i = 0, leaders = is_large_ && !target_.is_cpu ? 2 : 1;
         i < std::min(leaders, chosen_.size()); i++) {
      add_variations(chosen_[i]);
    }
    return std::move(chosen_);
  }

 private:
  bool is_slab() const { return job_.slab_planes > 0; }

  // A greater depth that would be shared out to no more than the last is the same tiling.
  bool is_deepest_for_its_passes(int depth) const {
    const auto* listed = std::ranges::find(kDepths, depth);
    return depth == 1 || (listed != kDepths.end() &&
                          ceil_by(job_.steps, ceil_by<int64_t>(job_.steps, depth)) > *(listed - 1));
  }

  Itinerary plan(const Tiling& tiling) const {
    if (!is_slab()) {
      return plan_itinerary(job_, tiling);
    }
    const Prepared& only = job_.pass(0, tiling.depth, tiling.accumulates);
    return {{{&only, std::vector<int>(only.pass.slots.size(), kHome)}}};
  }

  void add_depth(const Tiling& base) {
    const Prepared& one = job_.pass(0, 1, base.accumulates);
    const bool is_different = one.text != job_.pass(0, 1, false).text;
    if ((base.accumulates && !is_different) ||
        (base.depth > 1 && std::ssize(one.pass.nodes) * base.depth > kMostNodes)) {
      return;
    }
    try {
      itinerary_ = plan(base);
    } catch (const Obstacle&) {
      return;
    }
    // A pass may be added to spare a copy, and so make this depth the same as a lesser one.
    if (!counts_of_passes_.emplace(base.accumulates, itinerary_.stops.size()).second) {
      return;
    }
    loads_.clear();
    for (const Stop& stop : itinerary_.stops) {
      auto& [load, count] = loads_[stop.prepared->text];
      load = count++ == 0 ? weigh(*stop.prepared) : load;
    }
    const Load load = weigh(job_.pass(
        0, static_cast<int>(std::min<int64_t>(base.depth, job_.steps)), base.accumulates));
    if (target_.is_cpu) {
      return add_caches(base, load, has_diagonals(one.pass));
    }
    // Without registers to march in, running sums pay only if several planes' neighbours are
    // needed.
    const bool has_sums =
        job_.pass(0, 1, true).pass.nodes.size() > job_.pass(0, 1, false).pass.nodes.size() + 1;
    if (base.depth == 1 && !is_slab() && base.accumulates == has_sums &&
        count_terms_of_lane(one.pass, full_width(load)) <= kMostTermsOfLane / (is_large_ ? 1 : 4)) {
      add_cells(base, load);
    }
    // Marching in place, one output could overtake the loads of another.
    if (job_.single == nullptr || one.pass.outputs.size() == 1) {
      add_planes(base, load);
    }
  }

  // Empty if it does not fit.
  std::optional<double> predict(const Tiling& tiling) const {
    double seconds = 0;
    std::vector<std::string_view> seen;
    for (const Stop& stop : itinerary_.stops) {
      if (std::ranges::count(seen, stop.prepared->text) == 0) {
        seen.emplace_back(stop.prepared->text);
        const auto& [load, count] = loads_.at(seen.back());
        const Estimate pass = estimate(*stop.prepared, load, tiling, grid_.extents, target_);
        if (!pass.fits) {
          return std::nullopt;
        }
        seconds += count * pass.seconds;
      }
    }
    return seconds;
  }

  void add(const Tiling& tiling, double handicap = 1) {
    if (const std::optional<double> seconds = predict(tiling)) {
      rated_.push_back({tiling, *seconds * handicap});
    }
  }

  bool is_compact(const Load& load, int cells) const {
    return (load.fp32 + load.fp64) * cells <=
           (is_large_ ? kMostOperations : kMostOperationsIfSmall);
  }

  static int full_width(const Load& load) {
    return std::min(4, static_cast<int>(kVectorBytes) / load.widest);
  }

  int aligned_width(const Load& load) const {
    const Stop& stop = itinerary_.stops[0];
    const Pass& pass = stop.prepared->pass;
    const Fit fit =
        find_fit(pass, {.width = full_width(load)}, find_layout(job_.chain(), stop), false);
    int width = full_width(load);
    for (size_t slot = 0; slot < pass.slots.size(); slot++) {
      const bool is_grid =
          pass.slots[slot].varies[kX] && !job_.chain().fields[pass.slots[slot].field].is_table;
      width = is_grid ? std::min(width, fit.grains[slot]) : width;
    }
    return width;
  }

  // Whether all arrays are out of line alike, so that one skew aligns them.
  bool can_skew(const Load& load) const {
    constexpr int64_t kShortestRow = 64;
    constexpr double kMostCells = 1ULL << 32;  // so that lanes can be numbered in 32 bits
    const std::vector<Field>& fields = job_.chain().fields;
    const Field& first = fields[0];
    const auto is_alike = [&](const Field& field) {
      return field.is_table ||
             (field.strides == first.strides && size_of(field.type()) == load.widest &&
              field.alignment >= kVectorBytes && (field.origin - first.origin) % kVectorBytes == 0);
    };
    return is_large_ && grid_.rank > 1 && !grid_.wraps[kX] && grid_.extents[kX] >= kShortestRow &&
           grid_.cells() < kMostCells && std::ranges::all_of(fields, is_alike);
  }

  // Short boxes do best, as deep and as high as lets a lane reuse its neighbours.
  Tiling usual_cells(Tiling tiling, const Load& load) const {
    const bool is_heavy = load.taps > kFewTaps;
    const bool is_narrow = tiling.width < full_width(load);
    tiling.planes = grid_.rank == 1 ? 1 : is_heavy || grid_.rank == 3 ? 4 : 2;
    tiling.rows = grid_.rank < 3 ? 1 : is_narrow ? 4 : is_heavy || tiling.skews ? 2 : 1;
    while (tiling.planes * tiling.rows > 1 &&
           !is_compact(load, 2 * tiling.planes * tiling.rows * tiling.width)) {
      (tiling.planes > tiling.rows ? tiling.planes : tiling.rows) /= 2;
    }
    tiling.streams = is_large_ && grid_.rank == 2;
    tiling.splits = is_large_ && grid_.rank > 1;
    return with_lanes(tiling, is_narrow || tiling.rows == 1 || tiling.skews ? 256 : 128,
                      is_narrow ? 128 : 32);
  }

  Tiling with_lanes(Tiling tiling, int64_t lanes, int64_t across) const {
    const auto group =
        std::bit_floor(static_cast<uint64_t>(std::min(lanes, target_.max_group_size)));
    const auto row =
        std::bit_ceil(static_cast<uint64_t>(ceil_by<int64_t>(grid_.extents[kX], tiling.width)));
    tiling.across =
        static_cast<int>(grid_.rank == 1 || tiling.skews
                             ? group
                             : std::min<uint64_t>({static_cast<uint64_t>(across), group, row}));
    tiling.down = static_cast<int>(group) / tiling.across;
    return tiling;
  }

  // The model cannot tell these apart, so they are ranked by how far they are from the usual one.
  void add_cells(const Tiling& base, const Load& load, double handicap) {
    constexpr double kStep = 1.03;
    const Tiling usual = usual_cells(base, load);
    const double seconds = predict(usual).value_or(0) * handicap;
    const auto distance = [](int a, int b) { return std::abs(std::log2(a) - std::log2(b)); };
    for (const int lanes : {128, 256, 512}) {
      for (const int across : {32, 128, 512}) {
        Tiling tiling = with_lanes(usual, lanes, across);
        for (tiling.rows = 1; tiling.rows <= (grid_.rank == 3 ? 8 : 1); tiling.rows *= 2) {
          for (tiling.planes = 1; tiling.planes <= (grid_.rank > 1 ? 8 : 1); tiling.planes *= 2) {
            const int cells = tiling.planes * tiling.rows * tiling.width;
            const double steps = distance(tiling.rows, usual.rows) +
                                 distance(tiling.planes, usual.planes) +
                                 distance(tiling.across, usual.across) / 2 +
                                 distance(tiling.across * tiling.down, usual.across * usual.down);
            if (std::ranges::count(rated_, tiling, &Rated::tiling) == 0 &&
                (steps == 0 || (cells <= kMostCellsOfLane && is_compact(load, 2 * cells)))) {
              rated_.push_back({tiling, seconds * std::pow(kStep, steps)});
            }
          }
        }
      }
    }
  }

  void add_cells(Tiling tiling, const Load& load) {
    tiling.width = aligned_width(load);
    const bool skews = tiling.width < full_width(load) && can_skew(load);
    add_cells(tiling, load, skews ? 1.01 : 1);
    if (skews) {
      tiling.width = full_width(load);
      tiling.skews = true;
      add_cells(tiling, load, 1);
    }
  }

  // What the model overlooks. Marching gains nothing over the caches for a single step. Running
  // sums leave the device's compiler less to get wrong in 3-D, and only cost registers in 2-D.
  double planes_handicap(const Tiling& tiling) const {
    return (tiling.depth == 1 ? 1.4 : 1) * (tiling.accumulates == (grid_.rank == 3) ? 1 : 1.05);
  }

  void add_planes(Tiling tiling, const Load& load) {
    const auto subgroup = static_cast<int>(target_.shuffle_width);
    tiling.scheme = Scheme::Planes;
    tiling.shuffles = subgroup > 0;
    tiling.fetches = target_.fetches && grid_.rank == 3;
    // A load into a register may sink to the end of its turn, so it must be two turns ahead.
    tiling.ahead = grid_.rank == 1 ? 0 : tiling.fetches ? 1 : 2;
    tiling.unroll = is_large_ && grid_.rank > 1 ? 2 : std::max(tiling.ahead, 1);
    tiling.splits = is_large_ && grid_.rank < 3;
    // Selecting a value of two words in every lane costs more than a branch in a few.
    tiling.patches = is_large_ && grid_.rank == 3 && load.widest > 4 && tiling.depth > 1;
    for (tiling.width = full_width(load);
         tiling.width <= full_width(load) * (grid_.rank < 3 ? 2 : 1); tiling.width *= 2) {
      for (const int lanes : {64, 128, 256, 384, 512}) {
        for (const int across : {16, 32, 64}) {
          // Tiles that are stacked go their own ways, so each needs a sub-group to itself.
          tiling.across = grid_.rank == 3 || tiling.shuffles ? across : lanes;
          tiling.down = lanes / tiling.across;
          const bool is_sound = grid_.rank == 3   ? !tiling.shuffles || (subgroup % across == 0 &&
                                                                       lanes % subgroup == 0)
                                : tiling.shuffles ? across == subgroup && lanes == 128
                                                  : across == 16;
          for (tiling.rows = 1; is_sound && tiling.rows <= (grid_.rank == 3 ? 8 : 1);
               tiling.rows++) {
            const int cells = tiling.rows * tiling.width;
            if (cells <= kMostCellsOfLane && is_compact(load, cells)) {
              add(tiling, planes_handicap(tiling));
            }
          }
        }
      }
    }
  }

  // The most cells in a row of a CPU's tile. On a large grid they are no more than the tiles need,
  // since gaps between the rows of a ring would stop the processor from fetching ahead.
  std::set<int> list_tile_widths(int vector) const {
    constexpr int64_t kShortest = 128;
    constexpr int64_t kLongest = 2048;
    const int64_t step = std::max(vector, 32);
    const int64_t row = grid_.extents[kX];
    std::set<int> widths;
    for (int64_t most = kShortest; most <= kLongest && (most == kShortest || most < 2 * row);
         most *= 2) {
      const int64_t filled = ceil_by(ceil_by(row, ceil_by(row, most)), step) * step;
      widths.insert(static_cast<int>(is_large_ && grid_.rank == 3 ? filled : most));
    }
    return widths;
  }

  void add_caches(Tiling tiling, const Load& load, bool shares_rows) {
    constexpr double kMostTaps = 1000;
    constexpr int kDeepestIfSmall = 4;
    constexpr int kFewCores = 4;
    if (tiling.depth > 1 && (load.taps > kMostTaps || !is_compact(load, 2) ||
                             (!is_large_ && tiling.depth > kDeepestIfSmall))) {
      return;
    }
    tiling.width = static_cast<int>(kLineBytes) / load.widest;
    if (is_large_ && grid_.rank > 1) {
      // Cells that are computed together share their loads. Rows cost more to fetch side by side
      // than they save, unless the stencil has diagonals.
      tiling.planes = grid_.rank == 2 ? 4 : 2;
      tiling.rows = grid_.rank == 3 && shares_rows ? 4 : 1;
      while (tiling.planes * tiling.rows > 1 && !is_compact(load, tiling.planes * tiling.rows)) {
        (tiling.rows > 1 ? tiling.rows : tiling.planes) /= 2;
      }
    }
    // Streaming stores save bandwidth, which limits only many cores.
    tiling.streams = is_large_ && target_.compute_units > kFewCores &&
                     grid_.cells() * load.bytes_out > static_cast<double>(target_.cache_bytes);
    for (const int across : list_tile_widths(tiling.width)) {
      tiling.across = across;
      for (const int down : {8, 16, 24, 32, 48, 64, 96, 128}) {
        tiling.down = grid_.rank == 3 ? down : 1;
        add(tiling);
        if (down >= grid_.extents[kY]) {
          break;
        }
      }
    }
  }

  // What the model cannot judge.
  void add_variations(Tiling leader) {
    itinerary_ = plan(leader);
    loads_.clear();
    for (const Stop& stop : itinerary_.stops) {
      loads_[stop.prepared->text] = {weigh(*stop.prepared), 1};
    }
    const auto vary = [&](auto Tiling::*member, auto value) {
      Tiling tiling = leader;
      tiling.*member = value;
      // Planes on their way to registers must not change registers.
      tiling.unroll = tiling.scheme == Scheme::Planes && !tiling.fetches
                          ? std::lcm(tiling.unroll, std::max(tiling.ahead, 1))
                          : tiling.unroll;
      if (std::ranges::count(chosen_, tiling) == 0 && predict(tiling)) {
        chosen_.push_back(tiling);
      }
    };
    if (leader.scheme == Scheme::Caches) {
      // Fewer planes need less of the cache. A small grid starts with one, for shorter code.
      vary(&Tiling::planes, is_large_ ? ceil_by(leader.planes, 2) : std::min(grid_.rank, 2));
      return vary(&Tiling::streams, is_large_ && !leader.streams);
    }
    vary(&Tiling::splits, leader.skews || !leader.splits);
    if (is_large_) {
      vary(&Tiling::streams, target_.fetches);
    }
    if (!is_large_ || grid_.rank == 1) {
      return;
    }
    if (leader.scheme == Scheme::Cells) {
      // Fewer registers make room for more loads in flight.
      leader = with_lanes(leader, 256, 64);
      leader.rows = std::max(leader.rows, grid_.rank == 3 ? 2 : 1);
      vary(&Tiling::resident, 3);
      return vary(&Tiling::resident, 4);
    }
    vary(&Tiling::ahead, grid_.rank == 3 ? 3 - leader.ahead : 4);
    vary(&Tiling::unroll, leader.unroll + 1);
    vary(&Tiling::patches, grid_.rank == 3 && !leader.patches);
    for (const int waves : {1, 3, 8}) {
      vary(&Tiling::waves, waves);
    }
    // Shorter pieces have more tiles that touch no edge.
    leader.waves = 8;
    vary(&Tiling::splits, true);
  }

  const Job& job_;
  const Target& target_;
  Grid grid_;
  bool is_large_;
  std::vector<Rated> rated_;
  std::vector<Tiling> chosen_;
  std::set<std::pair<bool, size_t>> counts_of_passes_;  // with and without running sums

  // Of the depth in hand.
  Itinerary itinerary_;
  std::map<std::string_view, std::pair<Load, int>> loads_;  // of each kind of pass, and how many
};

}  // namespace

std::vector<Tiling> list_tilings(const Job& job, const Target& target) {
  return Lister(job, target).run();
}

SlabTilings list_slab_tilings(const Job& job, const Target& target) {
  Lister lister(job, target);
  std::vector<Tiling> tilings = lister.run();
  return {std::move(tilings), lister.least_seconds()};
}

bool is_large(const Grid& grid) {
  return grid.cells() >= 1 << 20;
}

}  // namespace pp::compiler::stencil
