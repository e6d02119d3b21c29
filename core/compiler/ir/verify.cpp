#include "ir/verify.hpp"

#include "ir/math.hpp"
#include "ir/print.hpp"
#include "ir/walk.hpp"

namespace pp::compiler {
namespace {

bool has_type(const Expr& expr, Type type) {
  return expr && expr->type == type;
}

bool is_well_typed(const ExprNode& node) {
  const std::vector<Expr>& operands = node.operands;
  switch (node.op) {
  case Op::Constant:
  case Op::Group:
  case Op::Lane:
  case Op::Cast:
  case Op::Shuffle:
  case Op::Neighbour:
    return node.type != Type::Void;
  case Op::Read:
    return !node.variable->is_pointer;
  case Op::Load:
  case Op::Address:
  case Op::Checked:
    return (!node.variable || node.variable->is_pointer) && has_type(operands[0], Type::I64);
  case Op::Distance:
    return operands[0]->op == Op::Address && operands[1]->op == Op::Address;
  case Op::ExactCast:
    return is_integer(node.type) && is_integer(operands[0]->type);
  case Op::Not:
  case Op::And:
  case Op::Or:
    return has_type(operands.front(), Type::Bool) && has_type(operands.back(), Type::Bool);
  case Op::Select:
    return has_type(operands[0], Type::Bool) && has_type(operands[2], node.type);
  case Op::Call:
    for (size_t i = 0; i < operands.size(); i++) {
      if (!has_type(operands[i], node.function->parameters[i])) {
        return false;
      }
    }
    return std::ssize(operands) == node.function->arity;
  default:
    if (is_comparison(node.op)) {
      return operands[0]->op == Op::Address || has_type(operands[1], operands[0]->type);
    }
    const bool takes_floats =
        node.op == Op::Negate || (node.op >= Op::Add && node.op <= Op::Divide);
    return size_of(node.type) >= 4 && has_type(operands.back(), node.type) &&
           (takes_floats || is_integer(node.type));
  }
}

bool is_well_typed(const Stmt& stmt) {
  if (stmt.index && !(has_type(stmt.index, Type::I64) && stmt.variable->is_pointer)) {
    return false;
  }
  switch (stmt.kind) {
  case StmtKind::Assign:
    return stmt.variable->is_pointer ? stmt.value->op == Op::Address
                                     : has_type(stmt.value, stmt.variable->type);
  case StmtKind::Store:
    return stmt.index && stmt.value && stmt.value->op != Op::Address;
  case StmtKind::Declare:
    return stmt.variable->is_pointer && has_type(stmt.value, Type::I64);
  case StmtKind::Atomic:
    return (stmt.index || stmt.old->type == stmt.variable->type) &&
           (!stmt.value || has_type(stmt.value, stmt.old->type));
  case StmtKind::If:
    return has_type(stmt.value, Type::Bool);
  case StmtKind::For:
    return stmt.variable->type == Type::I64 && has_type(stmt.begin, Type::I64) &&
           has_type(stmt.end, Type::I64) && has_type(stmt.step, Type::I64) &&
           (!stmt.promise || has_type(stmt.promise, Type::Bool));
  default:
    return true;
  }
}

}  // namespace

void verify(const Block& block) {
  if (breaks_out(block)) {
    throw InternalError("a break outside any loop");
  }
  for_each_stmt(block, [](const Stmt& stmt) {
    bool is_valid = is_well_typed(stmt);
    for_each_operand(stmt, [&](const Expr& operand) {
      for_each_node(operand,
                    [&](const Expr& node) { is_valid = is_valid && is_well_typed(*node); });
    });
    if (!is_valid) {
      throw InternalError(
          cat("ill-typed IR for ", stmt.position.text(), ":\n", to_text(Block{stmt})));
    }
  });
}

}  // namespace pp::compiler
