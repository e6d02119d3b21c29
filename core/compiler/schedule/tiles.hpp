// A group for each tile of the band's points, with several points in each lane's registers.
#pragma once

#include <functional>

#include "schedule/builder.hpp"
#include "schedule/survey.hpp"

namespace pp::compiler {

// How a contraction's operand gets to shared memory. Tiling::staging holds them as numbers.
struct Fetch {
  int width = 1;                // adjacent values that one lane takes
  bool is_along_depth = false;  // otherwise lanes run along its rows or columns

  static Fetch from_number(int number) { return {number / 2, number % 2 == 1}; }
  int number() const { return 2 * width + (is_along_depth ? 1 : 0); }
};

// The same for a window.
struct StagedWindow {
  int site = 0;
  bool is_transposed = false;  // it is contiguous along the rows' dimension

  static StagedWindow from_number(int number) { return {number / 2, number % 2 == 1}; }
  int number() const { return 2 * site + (is_transposed ? 1 : 0); }
};

struct Tile {
  Dimension row;  // has one trip and a counter of no use, where the band has no rows
  Dimension column;
  Expr first_row;
  Expr first_column;
};

// Runs what `visit` gives for each tile, with the counters of the other dimensions set.
Stage visit_tiles(Builder& builder, const Band& band,
                  const std::function<Block(const Tile&)>& visit);

// Tiling::depth tells which: a contraction has one.
Stage map_contraction(Builder& builder, const Band& band);
Stage map_windows(Builder& builder, const Band& band);

// Each is empty if the nest would gain nothing. They leave the geometry to the caller.
std::optional<Choice> choose_contraction_tiles(const Survey& survey, const Leaning& leaning);
std::optional<Choice> choose_window_tiles(const Survey& survey, const Leaning& leaning);

// What the two start from.
constexpr int kTileGroupSize = 256;
Choice start_tiles(const Survey& survey, int group_size, int row_dimension);

}  // namespace pp::compiler
