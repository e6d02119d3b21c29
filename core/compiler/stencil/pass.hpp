// Several sweeps as one graph: what a kernel computes between reading its arrays and writing them.
#pragma once

#include "stencil/chain.hpp"

namespace pp::compiler::stencil {

// One of a kernel's bindings.
struct Slot {
  int field = 0;
  Type type = Type::Void;
  int layout = 0;  // the first slot with the same strides
  std::array<bool, 3> varies{};
  bool is_output = false;
};

// A value in every cell: an array's, or one that is computed from earlier nodes.
struct Node {
  Type type = Type::Void;
  int slot = -1;
  int value = -1;
  int outside = -1;  // the node whose values it has within `margins`, if anything reads them
  Margins margins;
  bool is_rim = false;  // an array that is read only within `margins`

  bool is_source() const { return slot >= 0; }
};

struct Output {
  int node = 0;
  int slot = 0;
  Margins margins;  // cells that are left alone
};

// The subjects of its taps are nodes, and those of its weights are slots.
struct Pass {
  int rank = 0;
  std::array<bool, 3> wraps{};
  std::vector<Type> inputs;
  std::vector<Slot> slots;
  Terms terms;
  std::vector<Node> nodes;
  std::vector<Output> outputs;

  std::vector<Term> taps(int node) const;  // with `outside` as one more
  Margins edges(int node) const;           // how deep the cells lie that are unlike the rest
  Margins edges() const;                   // of any node or output
  std::string text() const;                // equal for passes that the same code serves
};

// Of a chain of one sweep. It works in place, and stores only what the sweep does.
Pass make_single_pass(const Chain& chain);

// Of `count` sweeps from `first` on, going round the chain. It stores every cell of those `wanted`
// fields that it changes, in slots of their own. Throws Obstacle.
Pass make_pass(const Chain& chain, size_t first, size_t count, const std::vector<bool>& wanted);

// Drops what no output needs, and puts the nodes in an order in which they can be computed.
void tidy(Pass& pass);

}  // namespace pp::compiler::stencil
