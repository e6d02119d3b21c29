#include "stencil/model.hpp"

#include <algorithm>
#include <cmath>

#include "ir/math.hpp"
#include "schedule/builder.hpp"
#include "stencil/exchange.hpp"
#include "stencil/rings.hpp"

namespace pp::compiler::stencil {
namespace {

constexpr int kDivisionCost = 8;

// For a device that does not say.
constexpr double kUnitBytesPerSecond = 16e9;
constexpr double kUnitOperationsPerSecond = 200e9;
constexpr int64_t kUnitRegisters = 1 << 16;
constexpr int64_t kNearCacheBytes = 512 << 10;

constexpr int kLaneRegisters = 255;
constexpr int kMostSpilled = 24;
constexpr double kSpillCost = 0.015;  // of a turn, for each register
constexpr int kMostResidentGroups = 32;
constexpr int64_t kReservedSharedBytes = 1024;  // by the driver, for each group
constexpr double kDispatchSeconds = 2e-6;
constexpr double kBarrierSeconds = 5e-8;
constexpr double kLatencySeconds = 7e-7;      // of memory under load
constexpr double kLoneIssueSeconds = 1.2e-9;  // of an instruction, where no other lanes fill in
constexpr int kMostWaves = 8;

// Two limits that overlap, but not perfectly.
double slower_of(double a, double b) {
  return std::cbrt(a * a * a + b * b * b);
}

double real(int64_t value) {
  return static_cast<double>(value);
}

int words_of(Type type) {
  return size_of(type) == 8 ? 2 : 1;
}

class Model {
 public:
  Model(const Prepared& prepared, const Load& load, const Tiling& tiling, const Extents& extents,
        const Target& target)
      : prepared_(prepared),
        pipeline_(prepared.pipeline),
        load_(load),
        tiling_(tiling),
        extents_(extents),
        target_(target),
        cut_(find_cut(prepared, tiling)),
        units_(real(target.compute_units)),
        cells_(real(extents[kZ]) * real(extents[kY] * extents[kX])),
        bandwidth_(target.bytes_per_second > 0 ? target.bytes_per_second
                                               : units_ * kUnitBytesPerSecond),
        issue_rate_((target.fp32_per_second > 0 ? target.fp32_per_second
                                                : units_ * kUnitOperationsPerSecond) /
                    2),
        fp64_cost_(target.fp64_per_second > 0 ? 2 * issue_rate_ / target.fp64_per_second : 2) {}

  Estimate of_cells() const {
    const Margins& halo = pipeline_.halo;
    const Offset size = {tiling_.planes, tiling_.rows, tiling_.width};
    const auto growth = [&](int d, int length) {
      return 1 + real(halo.low[d] + halo.high[d]) / length;
    };
    // Intermediate nodes are computed around the box too. The caches serve what neighbours share.
    const double around = growth(kZ, size[kZ]) + growth(kY, size[kY]) + growth(kX, size[kX]) - 2;
    const double repeats =
        pipeline_.warm_up() > 0 && !tiling_.accumulates && load_.nodes > 1 ? (1 + around) / 2 : 1;
    const double reloads = growth(kZ, cut_.pitch[kZ]) + growth(kY, cut_.pitch[kY]) - 2;
    const double issue =
        cells_ * (arithmetic() * repeats + 8 * around / std::min(size[kX], 4)) / issue_rate_;
    const double memory = cells_ * (load_.bytes_in + load_.bytes_out) / bandwidth_;
    return {kDispatchSeconds + slower_of(issue, memory * (1 + 0.05 * reloads * reloads))};
  }

  Estimate of_planes() const {
    if (cut_.pitch[kY] <= 0 || cut_.pitch[kX] <= 0) {
      return {.fits = false};
    }
    const Exchange exchange = plan_exchange(prepared_, tiling_);
    const int lanes = tiling_.across * tiling_.down;
    const int64_t shared = count_shared_bytes(prepared_, tiling_, exchange);
    const int64_t room = std::max(target_.shared_bytes, target_.dynamic_shared_bytes);
    const int64_t file =
        target_.registers_per_unit > 0 ? target_.registers_per_unit : kUnitRegisters;
    Estimate best{.seconds = HUGE_VAL, .registers = count_registers(exchange)};
    const int64_t allowed = std::min<int64_t>(kLaneRegisters, file / lanes);
    const double spilling = 1 + kSpillCost * real(std::max<int64_t>(best.registers - allowed, 0));
    best.fits = shared + kReservedSharedBytes <= room && lanes <= target_.max_group_size &&
                best.registers <= allowed + kMostSpilled;
    const int64_t resident =
        std::clamp<int64_t>(std::min({file / lanes / best.registers, target_.lanes_per_unit / lanes,
                                      std::max<int64_t>(room, target_.lanes_per_unit * 48) /
                                          (shared + kReservedSharedBytes)}),
                            1, kMostResidentGroups);
    const int stack = prepared_.pass.rank == 3 ? 1 : tiling_.down;
    const int64_t tiles = count_tiles(cut_, kY, extents_[kY]) * count_tiles(cut_, kX, extents_[kX]);
    const double work = count_instructions(exchange) * spilling;
    // Where a unit's room is a guess, the last wave may be nearly empty.
    const double doubt = target_.registers_per_unit == 0 && prepared_.pass.rank == 3 ? 0.5 : 0;
    double least = HUGE_VAL;
    for (int waves = 1; waves <= kMostWaves; waves++) {
      const int64_t room_for = (tiling_.waves > 0 ? tiling_.waves : waves) * resident * stack;
      const int64_t length =
          ceil_by(extents_[kZ],
                  std::clamp<int64_t>(room_for * target_.compute_units / tiles, 1, extents_[kZ]));
      const int64_t pieces = ceil_by(extents_[kZ], length);
      const double turns = real(length + pipeline_.warm_up());
      const double on_unit = std::ceil(real(tiles * pieces) / stack / units_);
      // Groups do not all take as long, so the last ones leave some units idle.
      const double issue = (on_unit + 0.1 * std::min(on_unit, real(resident))) * lanes * turns *
                           work * units_ / issue_rate_;
      const double wait =
          std::max(kLatencySeconds / std::max(tiling_.ahead, 1),
                   work * kLoneIssueSeconds + exchange.barriers() * kBarrierSeconds);
      const double latency = std::ceil(on_unit / real(resident)) * turns * wait;
      const double loaded =
          real(tiles * pieces) * turns * lanes / stack * tiling_.rows * tiling_.width;
      const double memory =
          ((cells_ + 0.4 * (loaded - cells_)) * load_.bytes_in + cells_ * load_.bytes_out) /
          bandwidth_;
      const double seconds = kDispatchSeconds + slower_of(std::max(issue, latency), memory);
      if (const double feared = seconds * (1 + doubt * std::min(real(resident) / on_unit, 1.0));
          feared < least) {
        least = feared;
        best.seconds = seconds;
        best.pieces = pieces;
      }
    }
    return best;
  }

  Estimate of_caches() const {
    constexpr double kLeastCellsOfThread = 1 << 12;
    constexpr double kRowInstructions = 1500;  // in lanes: what a row costs to start, and its edges
    constexpr double kRowBytes = 256;          // what it costs in memory
    const int64_t across = count_tiles(cut_, kX, extents_[kX]);
    const int64_t down = count_tiles(cut_, kY, extents_[kY]);
    const double width = real(extents_[kX]) / real(across);
    const double height = real(extents_[kY]) / real(down);
    const double planes = real(across * down * extents_[kZ]);
    const double pieces = std::clamp(std::floor(cells_ / kLeastCellsOfThread), 1.0,
                                     std::min(planes, units_ * std::max(tiling_.waves, 1)));
    const Margins& halo = pipeline_.halo;
    const auto growth = [&](int d, double length, bool is_cut) {
      return is_cut || prepared_.pass.wraps[d] ? (halo.low[d] + halo.high[d]) / length : 0;
    };
    const double extra_x = growth(kX, width, across > 1);
    const double extra_y = growth(kY, height, down > 1);
    const double extra_z = growth(kZ, std::min(real(extents_[kZ]), planes / pieces), pieces > 1);
    const double computed = cells_ *
                            (1 + (extra_x + (across > 1 ? tiling_.width / width : 0)) / 2) *
                            (1 + (extra_y + (tiling_.rows - 1) / height) / 2) * (1 + extra_z / 2);
    const double slowness = find_slowness(std::min(1.0, width / tiling_.across));
    const double scale = load_.widest / 4.0;
    const double moved =
        real(load_.carried_words) / tiling_.planes + load_.source_words + 2.0 * load_.nodes * scale;
    const double each = std::max(arithmetic(), load_.taps * scale) / 2 + moved * slowness +
                        (load_.nodes + 2) * kRowInstructions / width / tiling_.rows;
    const double issue = computed * each / issue_rate_ / 2 * units_ / std::min(pieces, units_);
    const bool is_cached =
        cells_ * (load_.bytes_in + load_.bytes_out) < real(target_.cache_bytes) / 2;
    const double memory = cells_ * (1 + kRowBytes / (width * load_.widest)) *
                          ((1 + extra_x) * (1 + extra_y) * load_.bytes_in + 2 * load_.bytes_out) /
                          bandwidth_ / (is_cached ? 4 : 1);
    return {kDispatchSeconds + issue + 0.7 * memory, static_cast<int64_t>(pieces)};
  }

 private:
  // Loads and stores cost more the further out the rings lie, of which a share is used.
  double find_slowness(double used) const {
    const Rings rings(prepared_, tiling_);
    const double passing = real(rings.plane * tiling_.planes * (load_.bytes_in + load_.bytes_out));
    const double bytes = (real(rings.bytes) + passing) * used;
    const double near =
        real(target_.near_cache_bytes > 0 ? target_.near_cache_bytes : kNearCacheBytes);
    const double far = std::max(near, real(target_.cache_bytes) / units_ / 2);
    // Processors have large caches for each core where the shared one is slow.
    const double miss_cost = near > kNearCacheBytes ? 4 : 0.5;
    return bytes < near / 16 ? 0.6
                             : 1 + miss_cost * std::clamp(bytes / near - 0.8, 0.0, 1.0) +
                                   2 * std::max(bytes / far - 1, 0.0);
  }

  double arithmetic() const { return load_.fp32 + load_.fp64 * fp64_cost_; }

  // Fitted to what NVIDIA's assembler needs so as not to spill.
  int count_registers(const Exchange& exchange) const {
    constexpr int kBookkeeping = 52;
    const int words = load_.widest > 4 ? 2 : 1;
    const int cells = tiling_.rows * tiling_.width;
    // The new planes that are alive beside the old ones.
    const int passing = exchange.last_phase > 1 ? 4 : exchange.last_phase == 1 ? 1 : 2;
    const int arriving =
        tiling_.fetches ? 0
                        : (std::max(tiling_.ahead, 1) * cells + tiling_.rows) * load_.source_words;
    return kBookkeeping + cells * (load_.carried_words + passing * words) + arriving;
  }

  // Of a lane's turn.
  double count_instructions(const Exchange& exchange) const {
    constexpr double kBookkeeping = 30;
    constexpr double kExchange = 3;  // shuffles and shared memory have few pipes
    const int cells = tiling_.rows * tiling_.width;
    double count = kBookkeeping + cells * (arithmetic() + (load_.bytes_in + load_.bytes_out) / 4.0);
    for (size_t node = 0; node < exchange.nodes.size(); node++) {
      const Share& share = exchange.nodes[node];
      const int words = words_of(prepared_.pass.nodes[node].type);
      std::set<std::array<int, 3>> shuffled;
      for (const Use& use : pipeline_.nodes[node].uses) {
        for (int row = 0; row < tiling_.rows && use.offset[kX] != 0 && tiling_.shuffles; row++) {
          shuffled.insert({use.age, row + use.offset[kY], use.offset[kX]});
        }
      }
      const auto exchanged =
          shuffled.size() + 2 * share.cells.size() + share.rows.size() * tiling_.width;
      const bool has_rim = prepared_.pass.nodes[node].outside >= 0 && !tiling_.splits;
      count += words * (kExchange * static_cast<double>(exchanged) + (has_rim ? cells : 0));
      // Without unrolling, planes change registers in every turn.
      count += words * cells * pipeline_.nodes[node].oldest * 0.5 / tiling_.unroll;
    }
    return count;
  }

  const Prepared& prepared_;
  const Pipeline& pipeline_;
  const Load& load_;
  const Tiling& tiling_;
  const Extents& extents_;
  const Target& target_;
  Cut cut_;
  double units_;
  double cells_;
  double bandwidth_;
  double issue_rate_;  // of instructions, each for one lane
  double fp64_cost_;
};

}  // namespace

Load weigh(const Prepared& prepared) {
  const Pass& pass = prepared.pass;
  Load load;
  for (size_t number = 0; number < pass.nodes.size(); number++) {
    const Node& node = pass.nodes[number];
    const auto size = static_cast<int>(size_of(node.type));
    load.widest = std::max(load.widest, size);
    load.carried_words += prepared.pipeline.nodes[number].oldest * words_of(node.type);
    if (node.is_source()) {
      load.source_words += words_of(node.type);
      const std::array<bool, 3>& varies = pass.slots[node.slot].varies;
      load.bytes_in += !node.is_rim && varies[kX] && (varies[kZ] || pass.rank == 1) ? size : 0;
      continue;
    }
    load.nodes++;
    for (const int each : pass.terms.below(node.value)) {
      const Term& term = pass.terms[each];
      const auto is_product = [&](int operand) { return pass.terms[operand].op == Op::Multiply; };
      const bool is_fused = (term.op == Op::Add || term.op == Op::Subtract) &&
                            std::ranges::any_of(term.operands, is_product);
      load.taps += term.kind == TermKind::Tap ? 1 : 0;
      (term.type == Type::F64 ? load.fp64 : load.fp32) +=
          term.kind != TermKind::Operation || is_fused ? 0
          : term.op == Op::Call                        ? term.function->cost
          : term.op == Op::Divide                      ? kDivisionCost
                                                       : 1;
    }
  }
  for (const Output& output : pass.outputs) {
    load.bytes_out += static_cast<int>(size_of(pass.slots[output.slot].type));
  }
  return load;
}

Estimate estimate(const Prepared& prepared, const Load& load, const Tiling& tiling,
                  const Extents& extents, const Target& target) {
  const Model model(prepared, load, tiling, extents, target);
  return tiling.scheme == Scheme::Cells    ? model.of_cells()
         : tiling.scheme == Scheme::Planes ? model.of_planes()
                                           : model.of_caches();
}

}  // namespace pp::compiler::stencil
