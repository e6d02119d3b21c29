#include "stencil/exchange.hpp"

#include <algorithm>

namespace pp::compiler::stencil {
namespace {

constexpr int64_t kSmallestFetch = 4;

bool is_shared(const Use& use, const Tiling& tiling) {
  return use.offset[kY] != 0 || (use.offset[kX] != 0 && !tiling.shuffles);
}

void list_cells(const Use& use, const Tiling& tiling, Share& share) {
  for (int row = 0; row < tiling.rows; row++) {
    for (int column = 0; column < (tiling.shuffles ? 1 : tiling.width); column++) {
      const Owner owner = find_owner(tiling, row + use.offset[kY], column + use.offset[kX]);
      if (owner.across != 0 && !tiling.shuffles) {
        share.cells.emplace(owner.row, owner.column);
      } else if (owner.down != 0) {
        share.rows.insert(owner.row);
      }
    }
  }
}

}  // namespace

Owner find_owner(const Tiling& tiling, int row, int column) {
  return {floor_by(row, tiling.rows), floor_by(column, tiling.width), modulo(row, tiling.rows),
          modulo(column, tiling.width)};
}

Exchange plan_exchange(const Prepared& prepared, const Tiling& tiling) {
  const std::vector<Timing>& timings = prepared.pipeline.nodes;
  Exchange exchange{std::vector<Share>(timings.size())};
  std::vector<Share>& nodes = exchange.nodes;
  std::vector<std::pair<Share*, Use>> shared;
  for (size_t node = 0; node < nodes.size(); node++) {
    exchange.last_phase = std::max(exchange.last_phase, nodes[node].phase);
    for (const Use& use : timings[node].uses) {
      if (is_shared(use, tiling)) {
        list_cells(use, tiling, nodes[node]);
        shared.emplace_back(&nodes[node], use);
      }
      if (int& phase = nodes[use.reader].phase; use.age == 0) {
        phase = std::max(phase, nodes[node].phase + (is_shared(use, tiling) ? 1 : 0));
      }
    }
  }
  // A barrier must lie between a store and its loads, and between those and the slot's next store.
  const auto barriers_until = [&](const Share& share, const Use& use) {
    return use.age * exchange.barriers() + nodes[use.reader].phase - share.phase;
  };
  exchange.starts_with_barrier = std::ranges::any_of(
      shared, [&](const auto& each) { return barriers_until(*each.first, each.second) <= 0; });
  for (const auto& [share, use] : shared) {
    share->slots = std::max(share->slots, barriers_until(*share, use) / exchange.barriers() + 1);
  }
  return exchange;
}

bool is_fetched(const Slot& slot, const Tiling& tiling, int grain) {
  return tiling.fetches && slot.varies[kX] && grain * size_of(slot.type) >= kSmallestFetch;
}

int64_t count_shared_bytes(const Prepared& prepared, const Tiling& tiling,
                           const Exchange& exchange) {
  int64_t bytes = 0;
  for (size_t number = 0; number < exchange.nodes.size(); number++) {
    const Node& node = prepared.pass.nodes[number];
    const Share& share = exchange.nodes[number];
    const int fetched = node.is_source() && tiling.fetches ? (tiling.ahead + 1) * tiling.rows : 0;
    bytes += size_of(node.type) * ((fetched + share.slots * std::ssize(share.rows)) * tiling.width +
                                   share.slots * std::ssize(share.cells));
  }
  return bytes * tiling.across * tiling.down;
}

}  // namespace pp::compiler::stencil
