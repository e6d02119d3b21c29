// A checked stencil file: what one step computes from what, and how far that reaches.
#pragma once

#include <algorithm>
#include <array>
#include <optional>

#include "ir/expr.hpp"

namespace pp::compiler::dsl {

constexpr int kMaxRank = 3;

// Outermost first. Those past the grid's rank are 0.
using Offset = std::array<int64_t, kMaxRank>;

inline Offset shifted(Offset offset, const Offset& by) {
  for (int axis = 0; axis < kMaxRank; axis++) {
    offset[axis] += by[axis];
  }
  return offset;
}

// The least and the greatest of some offsets, along each axis.
struct Reach {
  Offset low = {};
  Offset high = {};

  bool operator==(const Reach&) const = default;
};

inline Reach hull(Reach reach, const Reach& other) {
  for (int axis = 0; axis < kMaxRank; axis++) {
    reach.low[axis] = std::min(reach.low[axis], other.low[axis]);
    reach.high[axis] = std::max(reach.high[axis], other.high[axis]);
  }
  return reach;
}

enum class Role : uint8_t { Field, Param, Stage, Update };
enum class Boundary : uint8_t { Fixed, Periodic, Mirror };

constexpr std::array<std::string_view, 3> kBoundaryNames = {"fixed", "periodic", "mirror"};

inline std::string_view name_of(Boundary boundary) {
  return kBoundaryNames[static_cast<size_t>(boundary)];
}
using compiler::name_of;

// An edge: a node reads the node numbered `source` at an offset.
struct Tap {
  int source = -1;
  Offset offset = {};
  Variable value;  // stands for what is read, in the reader's expression
  Position position;
};

struct Node {
  Role role = Role::Stage;
  std::string name;  // of an update: its field's
  Position position;
  Type type = Type::Void;
  Boundary boundary = Boundary::Fixed;  // of a field, and of its update
  std::optional<Scalar> default_value;  // of a param

  // Of a stage or an update.
  Expr value;
  std::vector<Tap> taps;
  int64_t operations = 0;

  // Of an update.
  int field = -1;
  Position arrow;

  // Where it reads fields, summed through stages. Empty if it reads none of that kind.
  std::optional<Reach> reach;
  std::optional<Reach> fixed_reach;
  bool reads_mirror = false;
};

struct Graph {
  int rank = 0;
  Position position;        // of `grid`
  std::vector<Node> nodes;  // in source order
  std::vector<int> stages;  // each after those that it reads
  std::vector<int> updates;
};

}  // namespace pp::compiler::dsl
