#include "stencil/rings.hpp"

#include <algorithm>

#include "schedule/builder.hpp"

namespace pp::compiler::stencil {
namespace {

constexpr int64_t kPageBytes = 4096;
// Around all rings, for the taps of the cells that round up the first and the last row.
constexpr int64_t kGuardBytes = 2048;

int find_last_reader(const Pipeline& pipeline, int node) {
  int last = node;
  for (const Use& use : pipeline.nodes[node].uses) {
    last = std::max(last, use.reader);
  }
  return last;
}

}  // namespace

Rings::Rings(const Prepared& prepared, const Tiling& tiling) : seats(prepared.pass.nodes.size()) {
  const Pipeline& pipeline = prepared.pipeline;
  const std::vector<Node>& nodes = prepared.pass.nodes;
  const auto whole = [&](int cells) { return ceil_by(cells, tiling.width) * tiling.width; };
  const Margins& halo = pipeline.halo;
  left = whole(halo.low[kX]);
  pitch = left + whole(tiling.across) + whole(halo.high[kX]);
  // An odd count of lines spreads a column over the cache's sets.
  pitch += pitch / tiling.width % 2 == 0 ? tiling.width : 0;
  const int rows =
      prepared.pass.rank == 3 ? halo.low[kY] + tiling.down + halo.high[kY] + tiling.rows - 1 : 1;
  plane = pitch * (rows | 1);

  std::vector<int> tails;  // the last node of each ring
  for (int node = 0; node < std::ssize(nodes); node++) {
    if (nodes[node].is_rim) {
      continue;
    }
    const auto can_follow = [&](int tail) {
      return nodes[tail].type == nodes[node].type && find_last_reader(pipeline, tail) < node;
    };
    const auto ring = static_cast<int>(std::ranges::find_if(tails, can_follow) - tails.begin());
    if (ring == std::ssize(rings)) {
      rings.push_back({.planes = tiling.planes});
      tails.emplace_back();
    }
    seats[node] = {ring, rings[ring].planes - tiling.planes};
    rings[ring].planes += pipeline.nodes[node].oldest;
    tails[ring] = node;
  }
  for (size_t ring = 0; ring < rings.size(); ring++) {
    rings[ring].start = bytes + kGuardBytes;
    bytes += rings[ring].planes * plane * size_of(nodes[tails[ring]].type);
    bytes = ceil_by(bytes, kLineBytes) * kLineBytes;
  }
  bytes = ceil_by(bytes + 2 * kGuardBytes, kPageBytes) * kPageBytes;
}

}  // namespace pp::compiler::stencil
