#pragma once

#include "ir/walk.hpp"

namespace pp::compiler {

// The module's constant arrays and structs, whose elements are known before any call.
class Tables {
 public:
  explicit Tables(const Function& function);

  const VariableSet& pointers() const { return pointers_; }

  // The element, if the node loads one at a constant index. Otherwise the node.
  Expr fold(const Expr& node) const;

 private:
  VariableSet pointers_;
  std::unordered_map<Variable, const Global*> globals_;
};

}  // namespace pp::compiler
