// What host statements do to variables, for moving them past each other.
#pragma once

#include <algorithm>

#include "ir/walk.hpp"

namespace pp::compiler {

// Null if there is none.
inline Variable find_common(const VariableSet& few, const VariableSet& many) {
  const auto found =
      std::ranges::find_if(few, [&](const Variable& one) { return many.contains(one); });
  return found == few.end() ? nullptr : *found;
}

struct Effects {
  VariableSet used;
  VariableSet assigned;

  void add(const Effects& more) {
    used.insert(more.used);
    assigned.insert(more.assigned);
  }
  bool commute_with(const Effects& others) const {
    return !find_common(used, others.assigned) && !find_common(assigned, others.used) &&
           !find_common(assigned, others.assigned);
  }
};

inline Effects effects_of(const Stmt& stmt) {
  Effects effects{used_variables(stmt), assigned_variables(stmt)};
  // A view stands for the host's pointer.
  for (const Variable& used : VariableSet(effects.used)) {
    for (Variable viewed = used->viewed; viewed; viewed = viewed->viewed) {
      effects.used.insert(viewed);
    }
  }
  return effects;
}

}  // namespace pp::compiler
