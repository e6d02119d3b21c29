#include "checkpoint/time_loops.hpp"

#include <set>

#include "analysis/liveness.hpp"
#include "ir/primitives.hpp"

namespace pp::compiler::checkpoint {
namespace {

bool is_launch(const Stmt& stmt) {
  return stmt.kind == StmtKind::Launch;
}

std::string place_of(const Position& position) {
  return cat(position.line, ':', position.column);
}

// The host's code with the source of what it launches. A time loop's `site` is its number.
Block expand(const Program& program, const Block& block, bool is_in_loop,
             std::vector<TimeLoop>& loops) {
  Block expanded;
  for (const Stmt& stmt : block) {
    Stmt copy = stmt;
    copy.site = -1;
    if (is_loop(stmt) && !is_in_loop && any_stmt(stmt, uses_device)) {
      copy.site = static_cast<int>(loops.size());
      loops.push_back({&stmt});
    }
    copy.body = expand(program, stmt.body, is_in_loop || is_loop(stmt), loops);
    copy.otherwise = expand(program, stmt.otherwise, is_in_loop, loops);
    if (is_launch(stmt)) {
      copy.kind = StmtKind::If;
      copy.value = boolean(true);
      copy.body = {program.loops[stmt.site].source};
      edit_each_stmt(copy.body, [](Stmt& inner) { inner.site = -1; });
    }
    expanded.push_back(std::move(copy));
  }
  return expanded;
}

}  // namespace

std::vector<TimeLoop> find_time_loops(const Program& program, const VariableSet& outputs) {
  std::vector<TimeLoop> loops;
  const Block code = expand(program, program.host, false, loops);
  std::vector<VariableSet> live(loops.size());
  for_each_live_after(code, outputs, [&](const Stmt& stmt, const VariableSet& after) {
    if (is_loop(stmt) && stmt.site >= 0) {
      VariableSet needed = live_before({stmt}, after);
      if (stmt.kind == StmtKind::For) {
        needed.insert(after);  // Whatever its bounds, a resumed loop may have no trip left.
      }
      for (Variable variable : needed) {
        while (variable->viewed) {
          variable = variable->viewed;
        }
        live[stmt.site].insert(variable);
      }
    }
  });

  const VariableSet assigned = assigned_variables(code);
  std::set<std::string> names;
  for (size_t number = 0; number < loops.size(); number++) {
    TimeLoop& loop = loops[number];
    loop.name = *names.insert(find_free_name(names, place_of(loop.stmt->position))).first;
    for (const Variable& variable : assigned) {
      if (live[number].contains(variable)) {
        loop.variables.emplace(
            find_free_name(loop.variables, cat(variable->name, '@', place_of(variable->position))),
            variable);
      }
    }
  }
  return loops;
}

}  // namespace pp::compiler::checkpoint
