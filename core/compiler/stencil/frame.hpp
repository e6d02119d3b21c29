// What the schemes share: a kernel's parameters, coordinates, and the expansion of terms.
#pragma once

#include <span>

#include "ir/build.hpp"
#include "stencil/tiling.hpp"

namespace pp::compiler::stencil {

class Frame {
 public:
  Frame(const Prepared& given, const Tiling& chosen, const Fit& known);

  const Prepared& prepared;
  const Pass& pass;
  const Pipeline& pipeline;
  const Tiling& tiling;
  const Fit& fit;
  const Cut cut;
  const Margins edges;

  // Coordinates are I32 on a GPU, and I64 on a CPU.
  Expr number(int64_t value) const { return integer(value, coordinate_type_); }
  Expr coordinate(const Expr& value) const { return cast(coordinate_type_, value); }
  Expr extent(int dimension) const { return extents_[dimension]; }
  Expr pieces() const { return pieces_; }
  Expr tiles(int dimension) const;

  // Of those that are computed.
  Expr first_plane() const { return first_plane_; }
  Expr end_plane() const { return end_plane_; }

  // Where an array has a plane, which may lie outside the grid if that wraps.
  Expr stored_plane(const Expr& plane) const { return fit.is_slab ? plane : wrap(kZ, plane); }

  const Variable& pointer(int slot) const { return schedule_.arrays[slot].pointer; }
  // The part of a slot's index that a coordinate gives: I64.
  Expr along(int slot, int dimension, const Expr& coordinate) const;

  // The cell that a coordinate outside the grid stands for, where the grid wraps.
  Expr wrap(int dimension, const Expr& coordinate) const;
  // The same, but elsewhere the nearest at which `length` cells can be loaded.
  Expr confine(int dimension, const Expr& coordinate, int length = 1) const;
  // An Edge term, of a wrapped coordinate.
  Expr is_near_edge(int dimension, int64_t amount, const Expr& cell) const;
  // Whether that can hold for a column, counted from a multiple of the tiling's width.
  bool may_be_near_edge(int64_t amount, int column) const;

  // An Edge or a Coordinate term.
  Expr locate(const Term& leaf, const Expr& cell) const;

  // A node's `value` in `count` cells, computed side by side. `leaf` gives a Tap, an Edge or a
  // Coordinate in one of them.
  using Leaf = std::function<Expr(const Term&, int cell)>;
  std::vector<Expr> expand(int node, int count, Block& block, const Leaf& leaf) const;

  Variable add_shared(const std::string& name, Type type, int64_t length);
  Variable add_scratch(const std::string& name, Type type, int64_t byte_offset);
  Schedule finish(Block body, const Target& target);

 private:
  Expr add_constant(const std::string& name);

  Type coordinate_type_;
  std::array<Expr, 3> extents_;
  Expr pieces_;
  Expr first_plane_;
  Expr end_plane_;
  std::vector<std::array<Expr, 3>> strides_;
  Schedule schedule_;
};

inline Expr wide(const Expr& value) {
  return cast(Type::I64, value);
}

// Unlike `either`, it folds a constant on the right too.
Expr any_of(const Expr& a, const Expr& b);

Expr is_within(const Expr& value, const Expr& low, const Expr& high);

// Adjacent elements, as one aligned vector if there are several.
std::vector<Variable> make_variables(const std::string& name, Type type, int count);
std::vector<Expr> read_all(std::span<const Variable> variables);
Stmt load_piece(std::span<const Variable> results, const Variable& pointer, const Expr& index);
Stmt store_piece(const Variable& pointer, const Expr& index, std::span<const Expr> values,
                 bool is_streaming = false);

}  // namespace pp::compiler::stencil
