// How one launch's outer loop is shared among a team.
#pragma once

#include "exec/kernel.hpp"
#include "exec/slices.hpp"
#include "split/traffic.hpp"

namespace pp::compiler::split {

// A launch as one device would get it.
struct Whole {
  const Loop& loop;
  Kernel& kernel;
  const Shape& shape;
  const pp_launch_desc& desc;

  std::vector<Scalar> inputs() const;
  pp_view view(size_t argument, const pp_touch& touch) const {
    return view_of(desc.arguments[argument].buffer, bytes_of(touch));
  }
};

struct Piece {
  Range trips;
  bool is_interior = false;  // it is likely to need nothing of other members
  std::vector<pp_piece_touch> touches;
  bool is_on_host = false;  // its member has no room for windows that take in its touches too
};

// The members' trips adjoin, and so do a member's pieces.
struct Division {
  std::string obstacle;  // why the launch is not split; it follows "because"
  std::vector<std::vector<Piece>> pieces;
  bool is_reversed = false;  // the last member has the first trips

  Range trips(int member) const {
    return pieces[member].empty() ? Range()
                                  : hull(pieces[member].front().trips, pieces[member].back().trips);
  }
};

constexpr const char* kNoGain = "one device is expected to be as fast";

// For each argument, the bytes that a member's device must hold.
std::map<size_t, Range> find_windows(const std::vector<Piece>& pieces);

// What rules a split out at a glance. Empty if nothing does.
std::string find_obstacle(const Whole& whole, const Team& team);

// A quick look, under "all": false if a split is sure not to gain.
bool may_gain(const Whole& whole, const Team& team, Traffic& traffic);

// Gives homes to the arrays that it covers, if they have none.
Division divide(const Whole& whole, const Team& team, Traffic& traffic);

}  // namespace pp::compiler::split
