// Where a CPU thread keeps the last few planes of every node of a pass.
#pragma once

#include "stencil/tiling.hpp"

namespace pp::compiler::stencil {

// A node's new planes take the place of those that an earlier node's readers have just finished
// with. So several nodes follow each other round one ring, which needs less of the cache.
struct Rings {
  Rings(const Prepared& prepared, const Tiling& tiling);

  struct Ring {
    int64_t start = 0;  // in bytes
    int planes = 0;
  };
  struct Seat {
    int ring = 0;
    int behind = 0;  // planes by which the node follows the first of its ring
  };
  std::vector<Ring> rings;
  std::vector<Seat> seats;  // for each node

  // In cells. Rows start at multiples of the tiling's width, and have spare cells on either side
  // for the taps of those that round a row up.
  int64_t left = 0;
  int64_t pitch = 0;
  int64_t plane = 0;

  int64_t bytes = 0;
};

}  // namespace pp::compiler::stencil
