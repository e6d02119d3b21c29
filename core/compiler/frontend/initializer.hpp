// Which part of an object each item of an initialiser list sets.
#pragma once

#include <functional>

#include "frontend/ast.hpp"
#include "frontend/c_type.hpp"

namespace pp::compiler::frontend {

struct Initializer {
  // A scalar, a pointer or a record, converted to the part's type. With no expression: zeros.
  struct Part {
    int64_t offset = 0;
    Value value;
    Position position;
  };

  CType type;                // with its length, if the list gives that
  std::vector<Part> parts;   // later ones override earlier ones
  bool leaves_gaps = false;  // which are zero
  Block effects;             // of evaluating the items
};

// What an initialiser needs of the scope that it is in.
struct InitializerScope {
  std::function<Value(const Node&)> evaluate;
  std::function<Value(const Value&, const CType&, const Position&)> convert;
  std::function<int64_t(const Node&)> index;
};

Initializer arrange_initializer(const CType& type, const Node& node, const InitializerScope& scope);

}  // namespace pp::compiler::frontend
