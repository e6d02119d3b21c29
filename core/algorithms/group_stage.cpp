#include "group_stage.hpp"

#include <algorithm>

#include "analysis/liveness.hpp"
#include "analysis/propagate.hpp"
#include "analysis/roots.hpp"
#include "analysis/scalars.hpp"
#include "inlinable.hpp"
#include "ir/build.hpp"
#include "ir/verify.hpp"

namespace pp::algorithms {
namespace {

void simplify(Function& function, const Task& task, int lanes) {
  Substitution places;
  for (const Global& global : function.globals) {
    if (global.name == "group") {
      places[global.variable] = device_value(Op::Group);
    } else if (global.name == "lane") {
      places[global.variable] =
          lanes > 1 ? exact_cast(Type::I32, device_value(Op::Lane)) : integer(0, Type::I32);
    }
  }
  resolve_pointers(function);
  replace_with_scalars(function);
  replace_stmts(function.body, [&](const Stmt& stmt) {
    if (!is_request(stmt)) {
      return Block{stmt};
    }
    if (stmt.text == "barrier") {
      return lanes > 1 ? Block{barrier()} : Block();
    }
    return inline_call(*task.function, stmt.values, stmt.variable, stmt.text == "user_predicate");
  });
  function.body = substitute(std::move(function.body), places);
  remove_dead_code(function.body, {});
}

}  // namespace

GroupStage make_group_stage(Function function, const Task& task, int lanes) {
  simplify(function, task, lanes);
  GroupStage made{{.name = function.name}};
  Schedule& schedule = made.schedule;
  replace_stmts(function.body, [&](const Stmt& stmt) {
    if (stmt.kind != StmtKind::Declare) {
      return Block{stmt};
    }
    schedule.locals.push_back({stmt.variable, stmt.value->value.i});
    return Block();
  });
  verify(function.body);

  for (size_t slot = 0; slot < kMaxScalars; slot++) {
    schedule.inputs.push_back(make_variable("unused", Type::U64));
  }
  const VariableSet used = used_variables(function.body);
  const auto& scalars = task.signature().scalars;
  for (const Global& global : function.globals) {
    const Variable& variable = global.variable;
    if (!used.contains(variable)) {
      continue;
    }
    if (global.is_in_memory()) {
      schedule.locals.push_back({variable, global.type.extents[0], lanes > 1});
    } else if (global.is_pointer) {
      const std::string name =
          task.has(PP_PROBLEM_IN_PLACE) && global.name == "input" ? "output" : global.name;
      const auto binding = std::ranges::find(made.arrays, name) - made.arrays.begin();
      if (binding == std::ssize(made.arrays)) {
        made.arrays.push_back(name);
      }
      schedule.arrays.push_back({variable, static_cast<int>(binding), integer(0)});
    } else if (const auto* slot = std::ranges::find(scalars, global.name); slot != scalars.end()) {
      schedule.inputs[slot - scalars.begin()] = variable;
    } else {
      schedule.constants.push_back(variable);
      made.numbers.push_back(global.name);
    }
  }
  schedule.binding_count = static_cast<int>(made.arrays.size());
  schedule.stages.push_back({"main", std::move(function.body), lanes});
  return made;
}

}  // namespace pp::algorithms
