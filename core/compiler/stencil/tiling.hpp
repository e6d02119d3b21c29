// How a pass is laid over a device.
#pragma once

#include <optional>

#include "schedule/schedule.hpp"
#include "stencil/rounds.hpp"

namespace pp::compiler::stencil {

enum class Scheme : uint8_t {
  Cells,   // a lane for a small box of cells, which it loads with their neighbours
  Planes,  // a group marches a tile through the planes, with those in flight in registers
  Caches,  // a thread does so, with them in its cache
};

struct Tiling {
  Scheme scheme = Scheme::Cells;
  int depth = 1;  // the most steps in a pass
  // The cells that a lane, or one trip of a thread's inner loop, takes at once.
  int width = 1;
  int rows = 1;
  int planes = 1;
  // A group's lanes, or the cells of a thread's tile. With no rows, `down` stacks further tiles.
  int across = 1;
  int down = 1;
  int ahead = 0;          // planes that are on their way from memory
  int unroll = 1;         // turns in a trip
  int resident = 0;       // as in Stage
  int waves = 0;          // times that the groups fill the device; 0 leaves it to the model
  bool shuffles = false;  // otherwise neighbours along x come through shared memory too
  bool fetches = false;   // planes arrive in shared memory, not in registers
  bool streams = false;   // stores pass the caches by
  bool splits = false;    // tiles away from the edges have code of their own
  bool accumulates = false;
  bool patches = false;  // only the lanes near an edge test their cells, in a branch
  bool skews = false;    // each row of a lane's box starts where an aligned vector does

  bool operator==(const Tiling&) const = default;
};

// The same in every run, and different for every tiling of one device.
std::string name_tiling(const Tiling& tiling);
std::string describe_tiling(const Tiling& tiling, int rank);

// The numbers of one dispatch.
struct Layout {
  Extents extents{};
  int64_t pieces = 1;  // Planes: into which z is cut. Caches: groups
  struct Array {
    int64_t origin = 0;
    Extents strides{};
    int64_t alignment = 1;
  };
  std::vector<Array> slots;

  // If only some planes are computed: the first, and the one past the last. Where z wraps, the
  // planes outside the grid then lie in the arrays as if it went on.
  std::optional<std::pair<int64_t, int64_t>> slab;
};

// What code takes for granted about a layout.
struct Fit {
  int residue = -1;         // of the extent along x, by the tiling's width; -1 if it is not known
  std::vector<int> grains;  // for each slot: the elements of its aligned vectors
  // With skews, what all slots have in common, by the width: the strides in z and y, and the
  // origin.
  Offset skew{};
  // The extents and each slot's strides, if they are compiled in.
  std::vector<Extents> fixed;
  bool is_slab = false;

  bool operator==(const Fit&) const = default;
};
Fit find_fit(const Pass& pass, const Tiling& tiling, const Layout& layout, bool is_fixed);
std::string name_fit(const Fit& fit);

// Tile t computes the cells from `start + t * pitch` on, and stores those that lie `halo` deep in
// it. There are ceil((extent - `spare`) / pitch), and at least one.
struct Cut {
  Offset start{};
  Offset pitch{};
  Offset spare{};
  Margins halo;
};
Cut find_cut(const Prepared& prepared, const Tiling& tiling);
int64_t count_tiles(const Cut& cut, int dimension, int64_t extent);

inline bool has_dimension(int rank, int dimension) {
  return dimension == kX || rank >= (dimension == kZ ? 2 : 3);
}
inline int floor_by(int value, int divisor) {
  return static_cast<int>(floor_divide(value, divisor));
}
inline int modulo(int value, int divisor) {
  return value - divisor * floor_by(value, divisor);
}
template <typename Integer>
Integer ceil_by(Integer value, Integer divisor) {
  return (value + divisor - 1) / divisor;
}

// What a dispatch of the pass's schedule takes.
struct Dispatch {
  int64_t groups = 1;
  int group_size = 1;
  std::vector<int64_t> constants;
  int64_t scratch_bytes = 0;  // bound after the slots, if it is not 0
};
Dispatch make_dispatch(const Prepared& prepared, const Tiling& tiling, const Layout& layout);

// Its one stage takes a binding for each slot.
Schedule make_schedule(const Prepared& prepared, const Tiling& tiling, const Fit& fit,
                       const Target& target);
constexpr const char* kStageName = "main";
std::string entry_name(const std::string& unit);

}  // namespace pp::compiler::stencil
