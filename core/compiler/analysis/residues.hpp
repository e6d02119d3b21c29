// Integers known up to a multiple of some period, which is what tells a struct's members apart.
#pragma once

#include "ir/walk.hpp"

namespace pp::compiler {

// Any multiple of `period`, plus something in [low, high]. By default, anything.
struct Residue {
  int64_t period = 1;
  int64_t low = 0;
  int64_t high = 0;

  bool operator==(const Residue&) const = default;
};

Residue scaled(const Residue& residue, int64_t factor);

// Whether the two may be equal.
bool may_meet(const Residue& a, const Residue& b);

class Residues {
 public:
  // With `bounds_counters`, a short loop is taken to run over an array within a struct.
  Residues(const Block& block, bool bounds_counters);

  Residue of(const Expr& expr) const;

 private:
  std::unordered_map<Variable, Residue> known_;  // throughout the block
};

}  // namespace pp::compiler
