// Loads that a tile of points makes from one rectangle of an array, as a convolution's
// `in[y + i][x + j]` does. A transpose's is the same, with no inner loops.
#pragma once

#include <optional>

#include "analysis/nest.hpp"

namespace pp::compiler {

// An inner loop whose counter an index only ever adds to, or takes from, one of the band's.
struct Slide {
  int loop = -1;  // -1 if there is none
  int sign = 1;
};

struct Window {
  Expr index;  // without the slides' counters: the band's stand for the sums
  Slide down;
  Slide across;
};

// `row` may be null.
Window find_window(const Nest& nest, int site, const Variable& row, const Variable& column);

// The loops inside the band that the window's index mentions. Each trip of one, such as each of a
// picture's channels, has a layer of its own.
std::vector<int> find_layers(const Nest& nest, const Window& window, int band_depth);

}  // namespace pp::compiler
