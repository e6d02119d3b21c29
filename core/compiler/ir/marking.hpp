#pragma once

#include <algorithm>

#include "ir/walk.hpp"

namespace pp::compiler {

inline bool is_marked(const Stmt& stmt) {
  return stmt.marking != Marking::None;
}

inline bool holds_marked_loop(const Stmt& loop) {
  return std::ranges::any_of(loop.body, [](const Stmt& stmt) { return any_stmt(stmt, is_marked); });
}

}  // namespace pp::compiler
