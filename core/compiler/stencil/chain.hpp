// Sweeps that follow each other, laid on one grid.
#pragma once

#include "stencil/sweep.hpp"

namespace pp::compiler::stencil {

// Every cell that any sweep touches. Taps that leave it along a dimension that does not wrap have
// no effect on any result.
struct Grid {
  int rank = 0;
  Extents extents{1, 1, 1};
  std::array<bool, 3> wraps{};

  Box box() const { return {{}, extents}; }
  double cells() const {
    return static_cast<double>(extents[kZ]) * static_cast<double>(extents[kY] * extents[kX]);
  }
};

// An array, or the part of one that lies under the grid. `binding` is one of the chain's.
struct Field : Place {
  bool is_read = false;
  Box written;          // empty if it is only read
  bool covers = false;  // it has an element of its own for every cell, so all can be accessed

  Type type() const { return pointer->type; }
  Interval bytes() const;  // that may be accessed
};

// The subjects of its terms are the chain's fields and inputs.
struct Update {
  int field = 0;
  int value = 0;
  Margins margins;  // cells that keep their values
};

// One sweep, and what its bindings and inputs are called in the chain.
struct Member {
  const Sweep* sweep = nullptr;
  std::vector<int> bindings;
  std::vector<int> inputs;
};

struct Chain {
  Grid grid;
  std::vector<Field> fields;
  std::vector<Type> inputs;
  Terms terms;
  std::vector<std::vector<Update>> sweeps;

  bool reads(size_t sweep, int field) const;
  const Update* find_update(size_t sweep, int field) const;
  bool has_neighbours() const;  // some tap is not of its own cell
};

// Throws Obstacle.
Chain make_chain(const std::vector<Member>& members, std::vector<Type> inputs);

}  // namespace pp::compiler::stencil
