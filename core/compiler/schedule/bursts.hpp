// A burst is the additions that one iteration makes to elements at fixed distances from each other,
// as to the components of a node or the corners of a cell. One index then stands for them all.
#pragma once

#include "schedule/builder.hpp"

namespace pp::compiler {

constexpr int kLongestBurst = 32;

struct Burst {
  Expr index;                 // of the first addition
  std::vector<Expr> offsets;  // of each from that; the same in every iteration
  std::vector<Expr> amounts;
  int depth = 0;  // the tests and loops around it
};

// Replaces the atomic additions to a tally's array. Indices and amounts are plain reads.
void replace_bursts(const Nest& nest, Block& block, const Variable& array,
                    const std::function<Block(const Burst&)>& replace);

// Those in the block, for their lengths and offsets.
std::vector<Burst> find_bursts(const Nest& nest, Block block, const Variable& array);

Stmt atomic_update(const Variable& array, const Expr& index, const ExprRewriter& update);
Stmt atomic_add(const Variable& array, const Expr& index, const Expr& amount);

// The slot, as an I64, that a cache of `slots`, a power of two above 1, has for a key.
Expr hashed_slot(const Expr& key, int64_t slots);

// For a CPU's task: sums bursts that come again in a table of its own, and adds each sum to the
// array when it is displaced, or at the end.
void cache_bursts(Builder& builder, const Variable& array, Block& task);

// For a tile that a group's lanes all reach, with one point each: leaves the bursts of the Staged
// tallies in shared memory, from where neighbouring lanes then add to neighbouring elements.
void stage_bursts(Builder& builder, Block& tile);

// The shared memory that this takes for each lane.
int64_t staged_bytes(const Burst& burst);

}  // namespace pp::compiler
