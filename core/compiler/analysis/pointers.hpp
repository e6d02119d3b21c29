#pragma once

#include <optional>

#include "ir/walk.hpp"

namespace pp::compiler {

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
