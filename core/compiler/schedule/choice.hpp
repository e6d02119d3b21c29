// How to run a nest on one device with one call's arguments. Choosing is cheap and is redone for
// each new shape; code is generated once for each distinct Choice.
#pragma once

#include <string>
#include <vector>

#include "analysis/facts.hpp"

namespace pp::compiler {

struct Target {
  bool is_cpu = false;  // runs ranges of groups as C, one lane each
  int64_t compute_units = 1;
  int64_t lanes_per_unit = 1;
  int64_t shuffle_width = 0;  // 0 if lanes cannot exchange values
  int64_t max_group_size = 1;
  int64_t shared_bytes = 0;
  int64_t cache_bytes = 0;
  int64_t near_cache_bytes = 0;      // of one compute unit
  int64_t dynamic_shared_bytes = 0;  // what a group may have if it asks at run time
  int64_t registers_per_unit = 0;
  bool fetches = false;  // has asynchronous copies into shared memory
  double bytes_per_second = 0;
  double fp32_per_second = 0;
  double fp64_per_second = 0;
};

// Where an access stands relative to the vectors that a lane handles.
struct Layout {
  int stride = 0;  // in elements; 0 if it is accessed one element at a time
  int phase = 0;   // of a lane's first element in its aligned vector
  int family = 0;  // the first site whose index differs from this one's only by `offset`
  int offset = 0;

  bool operator==(const Layout&) const = default;
};

// How a group's lanes are laid over the iterations.
struct Mapping {
  int group_size = 1;
  int lanes = 1;               // along the innermost dimension, or in the team that shares a row
  int width = 1;               // adjacent iterations that one lane takes
  int unroll = 1;              // such vectors that it has in flight
  int shift = 0;               // iterations by which vectors start early, so that they are aligned
  bool is_transposed = false;  // adjacent lanes belong to different teams

  bool operator==(const Mapping&) const = default;
};

// How two of the band's dimensions are cut into tiles. Columns run along the lane dimension.
struct Tiling {
  int row_dimension = 0;
  int rows = 0;  // of a group's tile, or of a block that stays in a CPU's cache
  int columns = 0;
  int depth = 0;      // trips of the inner loop whose operands are staged at once
  int lane_rows = 0;  // of the points that one lane, or one CPU thread, keeps in registers
  int lane_columns = 0;
  std::vector<int> staging;  // for each operand, as its schedule defines

  bool operator==(const Tiling&) const = default;
};

enum class Strategy : uint8_t {
  Serial,
  Points,  // a lane for each point of the band
  Rows,    // a team for each point, sharing its inner loops
  Ranges,  // a thread for each range of points
  Tiles,   // a group for each tile of points, sharing its operands
  Blocks,  // a thread for each block of points, in registers and caches
  Ragged,  // a group for a run of uneven rows, which it loads as one
};

enum class TallyPlace : uint8_t {
  Atomics,
  PerGroup,   // in shared memory
  PerWorker,  // in scratch, for each lane or task
  PerLane,    // in shared memory
  Cached,     // some elements for each group, in shared memory; or some bursts for each task
  Staged,     // each tile's bursts pass through shared memory, where equal ones are summed
};

// A tally's part of shared memory.
struct TallyRoom {
  int64_t length = 0;  // in elements; for each lane, if it is PerLane
  int64_t stride = 1;  // a lane's copy has one in so many elements

  bool operator==(const TallyRoom&) const = default;
};

struct Choice {
  Strategy strategy = Strategy::Serial;
  int depth = 1;           // outer loops that form the band
  int lane_dimension = 0;  // the one of them that goes innermost
  Mapping mapping;
  Tiling tiling;
  int shuffle_width = 0;
  std::vector<int> vector_loops;  // inner loops that go to lanes, or to SIMD
  int split_loop = -1;            // an inner reduction that is cut into pieces
  bool is_lockstep = false;       // Ranges: SIMD runs along the band, inside any inner loops
  std::vector<int> streams;       // Ranges: stores that bypass the caches
  std::vector<Layout> layouts;    // by site; empty if nothing is vectorised
  std::vector<int> checked;       // sites
  std::vector<TallyPlace> tallies;
  std::vector<TallyRoom> tally_rooms;                      // empty if none can be in shared memory
  std::vector<std::pair<Variable, int64_t>> fixed_inputs;  // compiled in
  // By array: the first one at the same aligned address, or -1. Empty unless a lane moves adjacent
  // elements of one point as vectors.
  std::vector<int> aligned_arrays;

  bool operator==(const Choice&) const = default;
};

// The numbers that generated code takes at run time.
struct Geometry {
  int64_t workers = 1;  // the most groups
  int64_t splits = 1;
};

struct Decision {
  Choice choice;
  Geometry geometry;
};

struct Situation {
  const Nest& nest;
  const Arguments& arguments;
  const Facts& facts;
  const Target& target;
  bool is_generic = false;  // prefer code that suits any alignment and extent
};

Decision choose(const Situation& situation);

// The widest access that a lane makes.
constexpr int64_t kVectorBytes = 16;

}  // namespace pp::compiler
