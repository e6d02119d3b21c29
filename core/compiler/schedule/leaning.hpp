// How a rival for tuning departs from the usual choice. A chooser follows it as far as the nest
// and the device allow, so any leaning gives a legal choice, if perhaps the usual one.
#pragma once

namespace pp::compiler {

// Zero and false leave the matter to the chooser. Counts are powers of two.
struct Leaning {
  int group_size = 0;
  int unroll = 0;
  double lanes_factor = 0;  // on the usual lanes along a row
  double splits_factor = 0;
  int narrowing = 0;  // divides the width of vectors
  int waves = 0;      // times that the workers fill the device's lanes or threads
  bool is_one_thread = false;
  bool flips_strategy = false;  // points for rows, or rows for points
  bool flips_tallies = false;   // atomics for private copies, or the reverse
  bool flips_streams = false;
  bool flips_tiles = false;  // does without tiles or blocks, or takes them in a close call
  double tile_factor = 0;    // on the usual points of a tile or a block
  double depth_factor = 0;   // on the usual trips that are staged at once
};

inline double or_one(double factor) {
  return factor > 0 ? factor : 1;
}

}  // namespace pp::compiler
