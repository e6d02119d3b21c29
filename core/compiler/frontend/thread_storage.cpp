#include "frontend/thread_storage.hpp"

#include <algorithm>

#include "ir/walk.hpp"

namespace pp::compiler::frontend {
namespace {

// Null unless the statement assigns a pointer.
Variable source_of(const Stmt& stmt) {
  return stmt.kind == StmtKind::Assign && stmt.variable->is_pointer ? stmt.value->variable
                                                                    : nullptr;
}

}  // namespace

void ThreadStorage::note(const Stmt& stmt, int team) {
  if (team == kNobody) {
    return;
  }
  if (stmt.kind == StmtKind::Declare) {
    add_object(stmt.variable, team);
  } else if (const Variable source = source_of(stmt);
             objects_.contains({source, team}) || pointers_.contains({source, team})) {
    add_pointer(stmt.variable, team);
  }
}

void ThreadStorage::distrust(Stmt& loop, int team) const {
  if (loop.marking != Marking::Parallel && loop.marking != Marking::Simd) {
    return;
  }
  const auto is_in = [](const auto& list, const Variable& variable) {
    return std::ranges::any_of(list, [&](const auto& item) { return item.variable == variable; });
  };
  Clauses& clauses = loop.clauses;
  const VariableSet assigned = assigned_variables(loop);
  for (const Variable& variable : used_variables(loop)) {
    if (objects_.contains({variable, team}) && !assigned.contains(variable) &&
        !is_in(clauses.first_privates, variable) && !is_in(clauses.reductions, variable)) {
      clauses.first_privates.push_back({variable, loop.position});
    }
  }
  const auto may_write = [&](const Stmt& stmt) {
    const Variable pointer = writes_memory(stmt) ? written_pointer(stmt) : source_of(stmt);
    return pointers_.contains({pointer, team}) && !is_in(clauses.reductions, pointer);
  };
  if (any_stmt(loop, may_write)) {
    loop.marking = Marking::Auto;
    loop.promise = nullptr;
  }
}

}  // namespace pp::compiler::frontend
