#include "analysis/loaded_indices.hpp"

#include <algorithm>

#include "ir/math.hpp"

namespace pp::compiler {
namespace {

bool is_loaded(const Expr& expr, const VariableSet& loaded) {
  constexpr std::string_view kRoundings[] = {"floor", "ceil", "trunc", "round", "rint"};
  const auto passes_on = [&] {
    return std::ranges::any_of(expr->operands,
                               [&](const Expr& operand) { return is_loaded(operand, loaded); });
  };
  if (size_of(expr->type) < 4) {
    return false;
  }
  switch (expr->op) {
  case Op::Load:
    return true;
  case Op::Read:
    return loaded.contains(expr->variable);
  case Op::Cast:
  case Op::ExactCast:
  case Op::Negate:
  case Op::Add:
  case Op::Subtract:
  case Op::Multiply:
    return passes_on();
  case Op::Divide:
    return is_float(expr->type) && passes_on();
  case Op::Call:
    return std::ranges::count(kRoundings, expr->function->base_name) > 0 && passes_on();
  default:
    return false;
  }
}

}  // namespace

VariableSet find_loaded_variables(const Block& body) {
  VariableSet loaded;
  VariableSet others;
  for_each_stmt(body, [&](const Stmt& stmt) {
    if (stmt.kind != StmtKind::Assign || stmt.variable->is_pointer) {
      return;
    }
    if (!is_loaded(stmt.value, loaded)) {
      others.insert(stmt.variable);
      loaded.erase(stmt.variable);
    } else if (!others.contains(stmt.variable)) {
      loaded.insert(stmt.variable);
    }
  });
  return loaded;
}

}  // namespace pp::compiler
