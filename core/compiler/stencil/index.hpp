// Integers as functions of a nest's counters: linear, but for the cells near the edges. That covers
// indices that wrap, clamp or reflect, however they are written, and the tests that guard them.
#pragma once

#include <optional>

#include "analysis/ranges.hpp"
#include "stencil/terms.hpp"

namespace pp::compiler::stencil {

constexpr int kMaxReach = 16;

struct Index {
  static constexpr int kNone = -1;
  static constexpr int kSeveral = 3;

  Wide base = 0;
  std::array<Wide, 3> slopes{};
  std::array<std::vector<Wide>, 3> bends;  // added at each of an axis's samples; empty for zeros

  int dimension() const;  // along which it varies, or one of the two constants
};

// A result is empty if it would not be linear between the edges.
class Axes {
 public:
  explicit Axes(const Extents& counts) : counts_(counts) {}

  // The samples of an axis are its `edge` first cells, the first and the last of the interior, and
  // its `edge` last cells.
  int edge(int dimension) const;
  int samples(int dimension) const { return 2 * edge(dimension) + 2; }
  int64_t cell(int dimension, int sample) const;
  Wide at(const Index& index, int dimension, int sample) const;  // where other counters are 0

  // `type` is that of the operands.
  std::optional<Index> apply(Op op, Type type, const Index& left, const Index& right) const;
  std::optional<Index> convert_to(Type type, const Index& index) const;
  std::optional<Index> choose(const Index& condition, const Index& if_true,
                              const Index& if_false) const;

 private:
  std::optional<Index> add_scaled(Index left, const Index& right, Wide scale) const;
  std::optional<Index> apply_along(int dimension, Op op, Type type, const Index& left,
                                   const Index& right) const;
  std::optional<Index> fit(int dimension, const std::vector<Wide>& values, Wide slope) const;
  Interval range(const Index& index) const;

  Extents counts_;
};

}  // namespace pp::compiler::stencil
