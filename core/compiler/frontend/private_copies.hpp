// `private(a)` of an array or a struct declares a fresh one, where serial C would go on with `a`.
#pragma once

#include <set>

#include "frontend/ast.hpp"

namespace pp::compiler::frontend {

struct PrivateCopy {
  const ClauseItem* item = nullptr;
  Variable original;
  Variable copy;
};

// Refuses code that plainly tells the two apart. Gives the items whose original has other uses,
// which might.
std::set<const ClauseItem*> check_private_copies(const Block& body,
                                                 const std::vector<PrivateCopy>& copies);

}  // namespace pp::compiler::frontend
