#pragma once

#include <optional>

#include "ir/walk.hpp"

namespace pp::compiler {

inline bool assigns_pointer(const Stmt& stmt) {
  return stmt.kind == StmtKind::Assign && stmt.variable->is_pointer;
}

VariableSet declared_arrays(const Stmt& stmt);

// The pointer that a view views, or any other itself.
inline const Variable& whole_of(const Variable& pointer) {
  return pointer->viewed ? pointer->viewed : pointer;
}

// How many elements of `type` fit in `length` of the array's own.
Expr length_as(Type type, const Variable& array, const Expr& length);

// The pointers through which the block may store, and all that they may have been derived from.
VariableSet written_pointers(const Block& block);

// A loop that neither assigns nor compares pointers, and the host code that goes around it.
struct FlatLoop {
  Block before;
  Stmt loop;
  Block after;
};

// Device code addresses (array, index), so each pointer that the loop assigns becomes an offset
// into the one array that it points to. Where there is no such array, describes that pointer.
struct FlatResult {
  std::optional<FlatLoop> flat;
  std::string obstacle;
};
FlatResult flatten_pointers(const Stmt& loop, const VariableSet& live_after);

}  // namespace pp::compiler
