#include "split/slab_route.hpp"

#include <set>

namespace pp::compiler::split {

using namespace stencil;

SlabRoute::SlabRoute(const Job& job, int depth) : reaches(job.chain().fields.size()) {
  Itinerary itinerary = plan_itinerary(job, {.depth = depth});
  areas = std::move(itinerary.scratch);
  for (const auto& [field, area] : itinerary.leftovers) {
    leftovers.push_back({field, area});
  }

  std::set<const Prepared*> kinds;
  int64_t done = 0;
  for (const auto& [prepared, places, steps] : itinerary.stops) {
    const Pass& pass = prepared->pass;
    SlabPass& own = passes.emplace_back(
        SlabPass{job.rounds != nullptr
                     ? static_cast<int>((job.first_step + done) % job.rounds->steps_per_round())
                     : 0,
                 steps});
    for (int slot = 0; slot < std::ssize(places); slot++) {
      const Version version{pass.slots[slot].field, places[slot]};
      (pass.slots[slot].is_output ? own.writes : own.reads).push_back(version);
      own.keeps_cells |=
          pass.slots[slot].is_output && std::ranges::count(pass.nodes, slot, &Node::slot) > 0;
    }
    own.keeps_cells |= std::ranges::any_of(
        pass.outputs, [](const Output& output) { return output.margins != Margins(); });
    // Each device chooses whether to keep running sums.
    kinds.insert({prepared, &job.pass(done, steps, true)});
    done += steps;
  }

  for (const Prepared* prepared : kinds) {
    for (size_t number = 0; number < prepared->pass.nodes.size(); number++) {
      if (const Node& node = prepared->pass.nodes[number]; node.is_source()) {
        const Margins& needed = prepared->pipeline.nodes[number].reach;
        Range& reach = reaches[prepared->pass.slots[node.slot].field];
        reach = {std::max<int64_t>(reach.begin, needed.low[kZ]),
                 std::max<int64_t>(reach.end, needed.high[kZ])};
        halo = std::max({halo, reach.begin, reach.end});
      }
    }
  }
}

int64_t plane_bytes(const Field& field) {
  return field.is_table ? 0 : field.strides[kZ] * size_of(field.type());
}

Range bytes_of_planes(const Field& field, int64_t origin, const Range& planes) {
  const Interval all = field.bytes();
  const int64_t shift = origin - field.origin;
  return planes.empty() ? Range()
                        : Range{shift + static_cast<int64_t>(all.low) +
                                    (planes.begin - field.touched.low[kZ]) * plane_bytes(field),
                                shift + static_cast<int64_t>(all.high) + 1 +
                                    (planes.end - field.touched.high[kZ]) * plane_bytes(field)};
}

bool has_gaps(const Field& field, const Grid& grid) {
  return static_cast<double>(field.bytes().size()) !=
         grid.cells() * static_cast<double>(size_of(field.type()));
}

void require_planes(const Chain& chain) {
  if (chain.grid.rank < 2) {
    throw Obstacle("only grids of two or three dimensions fuse their steps in slabs");
  }
  for (const Field& field : chain.fields) {
    if (plane_bytes(field) != 0 &&
        (std::ranges::min(field.strides) < 0 ||
         bytes_of_planes(field, 0, {0, 1}).size() > plane_bytes(field))) {
      throw Obstacle(cat("the planes of '", field.pointer->name, "' do not lie one after another"));
    }
  }
}

}  // namespace pp::compiler::split
