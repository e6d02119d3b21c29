#include "inlinable.hpp"

#include <map>

#include "analysis/liveness.hpp"
#include "analysis/pointers.hpp"
#include "analysis/prepare.hpp"
#include "analysis/propagate.hpp"
#include "ir/print.hpp"

namespace pp::algorithms {
namespace {

[[noreturn]] void refuse(const Function& function, const Position& position,
                         const std::string& cause) {
  throw SourceError(position.file ? position : function.position,
                    cat('\'', function.name, "' cannot serve an algorithm, since it ", cause));
}

void refuse_effects(const Function& function) {
  for_each_stmt(function.body, [&](const Stmt& stmt) {
    if (is_request(stmt)) {
      refuse(function, stmt.position,
             "calls a library function that is not libm's; leave that out");
    }
    if (stmt.marking != Marking::None || stmt.kind == StmtKind::Region ||
        stmt.kind == StmtKind::Critical || stmt.kind == StmtKind::Atomic) {
      refuse(function, stmt.position, "holds a directive; remove it, as one lane runs each call");
    }
  });
}

void refuse_memory(const Function& function) {
  VariableSet mentioned = used_variables(function.body);
  mentioned.insert(assigned_variables(function.body));
  for (const Global& global : function.globals) {
    if (mentioned.contains(global.variable)) {
      refuse(function, {},
             cat("uses '", global.variable->name, "', which outlives a call; use a macro"));
    }
  }
  for_each_stmt(function.body, [&](const Stmt& stmt) {
    // No lane could report an index out of range.
    if (stmt.kind == StmtKind::Declare || assigns_pointer(stmt)) {
      refuse(function, stmt.position,
             "indexes an array by a variable, or reads memory as another type; use scalars");
    }
  });
}

// The printed IR leaves out types, and tells variables apart only by name.
std::string spell_out(const Function& function) {
  std::string text = to_text(function.body);
  std::map<Variable, size_t> numbers;
  const auto note = [&](const Variable& variable) {
    if (variable) {
      const size_t number = numbers.try_emplace(variable, numbers.size()).first->second;
      text += cat(' ', name_of(variable->type), '#', number);
    }
  };
  for (const Parameter& parameter : function.parameters) {
    note(parameter.variable);
  }
  note(function.result);
  for_each_stmt(function.body, [&](const Stmt& stmt) {
    note(stmt.variable);
    for_each_operand(stmt, [&](const Expr& operand) {
      for_each_node(operand, [&](const Expr& node) {
        text += cat(' ', static_cast<int>(node->op), name_of(node->type), ':', node->value.u);
        note(node->variable);
      });
    });
  });
  return text;
}

}  // namespace

Inlinable make_inlinable(Function function, pp_fp_mode fp) {
  refuse_effects(function);
  prepare(function);
  propagate(function.body);
  remove_dead_code(function.body, live_at_end(function));
  refuse_memory(function);

  Inlinable made{.fp = fp};
  const auto note = [&](Type type) {
    made.has_floats = made.has_floats || is_float(type);
    made.has_doubles = made.has_doubles || type == Type::F64;
  };
  made.text = cat(function.name, " fp ", fp, '\n', spell_out(function));
  for (const Parameter& parameter : function.parameters) {
    note(parameter.variable->type);
  }
  for (const Stmt& stmt : function.body) {
    for_each_node(stmt, [&](const Expr& node) { note(node->type); });
  }
  made.function = std::move(function);
  return made;
}

Block inline_call(const Inlinable& callee, const std::vector<Expr>& arguments,
                  const Variable& result, bool is_truth) {
  const Function& function = callee.function;
  VariableSet variables = used_variables(function.body);
  variables.insert(assigned_variables(function.body));
  variables.insert(function.result);
  for (const Parameter& parameter : function.parameters) {
    variables.insert(parameter.variable);
  }
  Renaming own;
  for (const Variable& variable : variables) {
    own[variable] = std::make_shared<const VariableInfo>(*variable);
  }
  Block body;
  for (size_t i = 0; i < function.parameters.size(); i++) {
    body.push_back(assign(own.at(function.parameters[i].variable), arguments[i]));
  }
  append(body, rename(function.body, own));
  const Expr value = read(own.at(function.result));
  body.push_back(assign(result, is_truth ? cast(result->type, cast(Type::Bool, value)) : value));
  return body;
}

}  // namespace pp::algorithms
