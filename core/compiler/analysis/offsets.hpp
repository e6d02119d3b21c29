// Pointers restated as offsets into the arrays that they point into.
#pragma once

#include "ir/walk.hpp"

namespace pp::compiler {

class Offsets {
 public:
  // Gives the variable that takes the pointer's place. It counts in the pointer's own elements.
  const Variable& add(const Variable& pointer, const Variable& root);
  bool contains(const Variable& pointer) const { return places_.contains(pointer); }
  const Variable& variable(const Variable& pointer) const { return places_.at(pointer).offset; }

  // Each leaves other pointers, and other kinds of node, as they are.
  Expr restate(const Expr& node) const;  // a Load or an Address
  void restate(Stmt& stmt) const;        // what it assigns or stores, once its operands are done

 private:
  struct Place {
    Variable root;
    Variable offset;
  };

  Expr index_in_root(const Variable& pointer, Type type, const Expr& index) const;

  std::unordered_map<Variable, Place> places_;
};

// What a comparison or a Distance of two Addresses gives, if their arrays start `between` apart.
// That is counted in elements of common_unit.
Type common_unit(const Expr& node);
Expr relate_addresses(const Expr& node, const Expr& between);

inline bool relates_addresses(const Expr& node) {
  return node->operands.size() == 2 && node->operands[0]->op == Op::Address;
}

// Stands for the distance between two objects, which C leaves unspecified.
constexpr int64_t kFarApart = int64_t{1} << 48;

}  // namespace pp::compiler
