// The grid of a time-stepped stencil, and how C spells its cells and its loops.
#pragma once

#include <string>
#include <vector>

#include "random/generator/dice.hpp"
#include "random/generator/generate.hpp"

namespace pp::test::random {

// From a cell along one dimension. It is the same in every cell, but may follow an inner loop.
struct Shift {
  std::string text;  // Such as " - 2" or " + d".
  int low = 0;
  int high = 0;
};
using Shifts = std::vector<Shift>;

Shift shift_by(int cells);

// The first few leave the cells near the edges alone. Under `RunsOver`, the next row is read.
enum class Edge { Fixed, Skipped, Periodic, Mirror, Reflected, Clamped, Zero, RunsOver };

class Grid {
 public:
  // Every side is longer than twice the radius.
  Grid(Dice& dice, int rank, int radius, int cells, bool rows_run_over);

  int rank() const { return static_cast<int>(sides_.size()); }
  int cells() const;
  bool keeps_cells() const;
  bool is_flat() const { return layout_ == Layout::Flat; }

  // The extents and the pitch, where they are parameters.
  std::vector<Object> parameters() const;
  std::string elements() const;
  std::string declare(const std::string& type, const std::string& name) const;
  std::string length(int dimension) const { return std::to_string(sides_[dimension].length); }
  static std::string counter(int dimension) { return {"ijk"[dimension]}; }

  std::string cell(const std::string& array) const { return load(array, Shifts(sides_.size())); }
  std::string load(const std::string& array, const Shifts& shifts) const;
  std::string middle(const std::string& array) const;

  // A parallel nest over the cells from which `reach` stays in the grid. Skipped cells run
  // `otherwise`.
  std::string sweep(const Shifts& reach, const std::string& body,
                    const std::string& otherwise = "") const;

 private:
  enum class Layout { Flat, Constant, Variable };

  struct Side {
    std::string extent;  // As the code has it.
    int length = 0;
    Edge edge = Edge::Fixed;
    int spelling = 0;
    bool runs_down = false;
  };

  void choose_lengths(Dice& dice, int radius, int cells);
  std::string coordinate(int dimension, const Shift& shift) const;
  std::string element(const std::string& array, const std::vector<std::string>& at) const;

  std::vector<Side> sides_;
  Layout layout_;
  int padding_;
  std::string pitch_;
  std::string counter_type_;
  std::string directive_;
};

}  // namespace pp::test::random
