#include "analysis/volunteers.hpp"

#include <algorithm>

#include "ir/walk.hpp"

namespace pp::compiler {
namespace {

// Well within any device's limits on bindings and scalars.
constexpr size_t kMaxVariables = 32;
constexpr int kMaxArrays = 6;

bool uses_double(const Stmt& loop) {
  bool found = false;
  for_each_node(loop, [&](const Expr& node) { found = found || node->type == Type::F64; });
  return found;
}

// Whether it only assigns and stores, at places that counters and the host's scalars decide.
bool is_plain(const Stmt& loop) {
  VariableSet loaded;
  for (size_t known = SIZE_MAX; known != loaded.size();) {
    known = loaded.size();
    for_each_stmt(loop, [&](const Stmt& stmt) {
      if (stmt.kind == StmtKind::Assign && (has_load(stmt.value) || mentions(stmt.value, loaded))) {
        loaded.insert(stmt.variable);
      }
    });
  }
  const auto is_data = [&](const Expr& expr) {
    return expr && (has_load(expr) || mentions(expr, loaded));
  };
  bool gathers = false;
  for_each_node(loop, [&](const Expr& node) {
    gathers = gathers || (node->op == Op::Load && is_data(node->operands[0]));
  });
  return !gathers && !any_stmt(loop, [&](const Stmt& stmt) {
    const bool is_simple = stmt.kind == StmtKind::Assign || stmt.kind == StmtKind::Store ||
                           stmt.kind == StmtKind::If || stmt.kind == StmtKind::For;
    return !is_simple || is_data(stmt.index) || is_data(stmt.end) ||
           (stmt.kind == StmtKind::Assign && stmt.variable->is_pointer);
  });
}

}  // namespace

bool can_volunteer(const Stmt& loop, const Stmt& time_loop) {
  VariableSet theirs;
  bool has_double = false;
  for_each_stmt(time_loop.body, [&](const Stmt& stmt) {
    if (stmt.marking != Marking::None) {
      theirs.insert(used_variables(stmt));
      has_double = has_double || uses_double(stmt);
    }
  });
  const VariableSet used = used_variables(loop);
  const bool shares_array = std::ranges::any_of(used, [&](const Variable& variable) {
    return variable->is_pointer && theirs.contains(variable);
  });
  return shares_array && used.size() <= kMaxVariables &&
         std::ranges::count(used, true, &VariableInfo::is_pointer) <= kMaxArrays &&
         (has_double || !uses_double(loop)) && is_plain(loop);
}

}  // namespace pp::compiler
