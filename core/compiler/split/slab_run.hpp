// Takes a team's slabs along a route. In each pass a member computes the planes at its slab's ends
// first, and its interior while those travel to its neighbours.
//
// Every array keeps the whole grid's addresses, and a device holds a window of it. Where the grid
// wraps, the window cannot take in the planes from the far end, so a piece that needs them reads a
// small copy: its seam.
#pragma once

#include <set>

#include "exec/recorder.hpp"
#include "exec/slab_kernel.hpp"
#include "split/slab_route.hpp"
#include "split/traffic.hpp"

namespace pp::compiler::split {

// Scratch areas and seams, which last from one run to the next.
class Shelves {
 public:
  using Key = std::array<int, 4>;

  using Buffers = std::map<Key, BufferHandle>;

  Shelves(pp_context* context, Buffers& buffers) : context_(context), buffers_(buffers) {}
  pp_buffer* find(const Key& key, int64_t size);

 private:
  pp_context* context_;
  Buffers& buffers_;
};

// A stencil's launch as one device would get it.
struct WholeSteps {
  const Loop& loop;
  SlabKernel& kernel;
  const pp_launch_desc& desc;  // whose arguments are the chain's bindings
};

class SlabRun {
 public:
  SlabRun(const WholeSteps& whole, const SlabRoute& route, const Cuts& cuts, const Team& team,
          Traffic& traffic, Shelves& shelves, Recorder& recorder);

  void run();

 private:
  struct Store {
    pp_buffer* buffer;
    int64_t origin;
  };

  // Of a member: its ends, which may be empty, and the interior between.
  enum Part : uint8_t { kLow, kHigh, kInterior };

  Range planes_of(int member, Part part) const;
  bool has_seam(const Range& planes, int field) const;
  Store store_of(const Version& version) const;
  Store seam_of(const Version& version, int member, Part part) const;
  pp_view view(int field, const Store& store, const Range& planes) const;
  pp_view view(const Version& version, const Range& planes) const;

  void reserve(int member) const;
  void start();
  void add_halos(const Version& version, std::vector<Move>& moves) const;
  void add_seams(const Version& version, std::vector<Move>& moves) const;
  void add_moves(const Version& version, const Range& planes, int member,
                 const std::function<pp_view(const Range&)>& target,
                 std::vector<Move>& moves) const;
  void launch(const SlabPass& pass, int member, Part part);
  void finish();

  const WholeSteps& whole_;
  const stencil::Chain& chain_;
  const SlabRoute& route_;
  const Cuts& cuts_;
  const Team& team_;
  Traffic& traffic_;
  Shelves& shelves_;
  Recorder& recorder_;
  Range grid_;              // its planes
  std::set<Version> read_;  // by any pass
  std::set<Version> written_;
  std::vector<int> near_;  // the members with slabs, of this process or within a halo of those
};

// The thickness that a slab's tilings are chosen for, so that small changes keep them.
int64_t typical_planes(int64_t planes);

}  // namespace pp::compiler::split
