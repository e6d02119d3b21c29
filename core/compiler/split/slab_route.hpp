// Some steps of a stencil as passes over slabs: what each pass reads and writes, and where.
#pragma once

#include "exec/range.hpp"
#include "stencil/job.hpp"

namespace pp::compiler::split {

// A field, in its own array or in a scratch area.
struct Version {
  int field = 0;
  int place = stencil::kHome;

  auto operator<=>(const Version&) const = default;
};

struct SlabPass {
  int first_step = 0;
  int depth = 1;
  std::vector<Version> reads;
  std::vector<Version> writes;
  bool keeps_cells = false;  // of those that it writes
};

struct SlabRoute {
  // Throws Obstacle.
  SlabRoute(const stencil::Job& job, int depth);

  // The planes of a field that are needed to compute these, which may lie outside the grid.
  Range around(int field, const Range& planes) const {
    return {planes.begin - reaches[field].begin, planes.end + reaches[field].end};
  }

  std::vector<SlabPass> passes;
  std::vector<int> areas;          // for each, a field whose layout it has
  std::vector<Version> leftovers;  // to be copied home
  std::vector<Range> reaches;      // of each field: the planes below, and those above
  int64_t halo = 0;                // the greatest of those
};

// From the first element of the planes to the last, if plane 0 starts at `origin`.
Range bytes_of_planes(const stencil::Field& field, int64_t origin, const Range& planes);
int64_t plane_bytes(const stencil::Field& field);
bool has_gaps(const stencil::Field& field, const stencil::Grid& grid);

// Throws Obstacle unless the planes of every field can be told apart.
void require_planes(const stencil::Chain& chain);

}  // namespace pp::compiler::split
