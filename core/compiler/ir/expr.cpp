#include "ir/expr.hpp"

#include <algorithm>

#include "ir/arithmetic.hpp"
#include "ir/math.hpp"

namespace pp::compiler {
namespace {

Expr make(ExprNode node) {
  return std::make_shared<const ExprNode>(std::move(node));
}

Expr make_cast(Op op, Type type, Expr value) {
  if (value->type == type) {
    return value;
  }
  if (is_constant(value)) {
    return constant(type, convert(value->value, value->type, type));
  }
  // An integer that went through a type at least as wide comes back with the same bits.
  if (op == Op::Cast && value->op == Op::Cast && value->operands[0]->type == type &&
      is_integer(type) && is_integer(value->type) && value->type != Type::Bool &&
      size_of(value->type) >= size_of(type)) {
    return value->operands[0];
  }
  if (value->op == Op::ExactCast ||
      (value->op == Op::Cast && holds_all(value->type, value->operands[0]->type))) {
    // Devices convert 32-bit integers to floating types much faster than 64-bit ones.
    if (is_integer(type)) {
      return make_cast(op, type, value->operands[0]);
    }
  }
  return make({.op = op, .type = type, .operands = {std::move(value)}});
}

// The result, if an integer or logical operation with one constant operand needs no computing.
Expr simplify(Op op, const Expr& left, const Expr& right) {
  switch (op) {
  case Op::Add:
  case Op::BitOr:
  case Op::BitXor:
  case Op::Or:
    if (op == Op::Or && is_constant(left, 1)) {
      return left;
    }
    return is_constant(left, 0) ? right : is_constant(right, 0) ? left : nullptr;
  case Op::Subtract:
  case Op::ShiftLeft:
  case Op::ShiftRight:
    return is_constant(right, 0) ? left : nullptr;
  case Op::Multiply:
  case Op::And:
    if (is_constant(left, 0) || is_constant(right, 1)) {
      return left;
    }
    return is_constant(left, 1) || is_constant(right, 0) ? right : nullptr;
  case Op::Divide:
    return is_constant(right, 1) ? left : nullptr;
  case Op::Remainder:
    return is_constant(right, 1) ? integer(0, left->type) : nullptr;
  default:
    return nullptr;
  }
}

}  // namespace

Variable make_variable(std::string name, Type type, Position position) {
  return std::make_shared<const VariableInfo>(
      VariableInfo{std::move(name), type, false, std::move(position)});
}

Variable make_pointer(std::string name, Type element, Position position) {
  return std::make_shared<const VariableInfo>(
      VariableInfo{std::move(name), element, true, std::move(position)});
}

Expr constant(Type type, Scalar value) {
  return make({.op = Op::Constant, .type = type, .value = value});
}

Expr integer(int64_t value, Type type) {
  return constant(type, convert({.i = value}, Type::I64, type));
}

Expr floating(double value, Type type) {
  return constant(type, convert({.f = value}, Type::F64, type));
}

Expr boolean(bool value) {
  return integer(value ? 1 : 0, Type::Bool);
}

Expr read(const Variable& variable) {
  return make({.op = Op::Read, .type = variable->type, .variable = variable});
}

Expr load(const Variable& pointer, Expr index, Position position) {
  return load_as(pointer->type, pointer, std::move(index), std::move(position));
}

Expr load_as(Type type, const Variable& pointer, Expr index, Position position) {
  return make({.op = Op::Load,
               .type = type,
               .operands = {std::move(index)},
               .variable = pointer,
               .position = std::move(position)});
}

Expr address(const Variable& pointer, Expr index) {
  return address_as(pointer->type, pointer, std::move(index));
}

Expr address_as(Type type, const Variable& pointer, Expr index) {
  return make(
      {.op = Op::Address, .type = type, .operands = {std::move(index)}, .variable = pointer});
}

Expr null_address(Type element) {
  return make({.op = Op::Address, .type = element, .operands = {integer(0)}});
}

Expr cast(Type type, Expr value) {
  return make_cast(Op::Cast, type, std::move(value));
}

Expr exact_cast(Type type, Expr value) {
  return make_cast(Op::ExactCast, type, std::move(value));
}

Expr unary(Op op, Expr operand) {
  if (is_constant(operand)) {
    return constant(operand->type, apply_unary(op, operand->type, operand->value));
  }
  if (op == Op::Not && operand->op == Op::Not) {
    return operand->operands[0];
  }
  const Type type = operand->type;
  return make({.op = op, .type = type, .operands = {std::move(operand)}});
}

Expr binary(Op op, Expr left, Expr right, Position position) {
  const Type type = is_comparison(op) ? Type::Bool : op == Op::Distance ? Type::I64 : left->type;
  if (is_constant(left) && is_constant(right)) {
    if (auto value = apply_binary(op, left->type, left->value, right->value)) {
      return constant(type, *value);
    }
  } else if (Expr simple = simplify(op, left, right)) {
    return simple;
  }
  return make({.op = op,
               .type = type,
               .operands = {std::move(left), std::move(right)},
               .position = std::move(position)});
}

Expr select(Expr condition, Expr if_true, Expr if_false) {
  if (is_constant(condition)) {
    return condition->value.i != 0 ? if_true : if_false;
  }
  const Type type = if_true->type;
  return make({.op = Op::Select,
               .type = type,
               .operands = {std::move(condition), std::move(if_true), std::move(if_false)}});
}

Expr call(const MathFunction& function, std::vector<Expr> arguments) {
  if (std::all_of(arguments.begin(), arguments.end(), [](auto& e) { return is_constant(e); })) {
    Scalar values[3];
    std::transform(arguments.begin(), arguments.end(), values, [](auto& e) { return e->value; });
    return constant(function.result, function.evaluate(values));
  }
  return make({.op = Op::Call,
               .type = function.result,
               .operands = std::move(arguments),
               .function = &function});
}

Expr checked(Expr index, Expr low, Expr high, const Variable& fault, int64_t code) {
  return make({.op = Op::Checked,
               .type = Type::I64,
               .operands = {std::move(index), std::move(low), std::move(high)},
               .value = {.i = code},
               .variable = fault});
}

Expr device_value(Op op) {
  return make({.op = op, .type = Type::I64});
}

Expr shuffle(Expr value, int64_t lane_mask) {
  const Type type = value->type;
  return make(
      {.op = Op::Shuffle, .type = type, .operands = {std::move(value)}, .value = {.i = lane_mask}});
}

Expr neighbour(Expr value, int64_t distance) {
  const Type type = value->type;
  return make({.op = Op::Neighbour,
               .type = type,
               .operands = {std::move(value)},
               .value = {.i = distance}});
}

Expr with_operands(const Expr& node, std::vector<Expr> operands) {
  if (operands == node->operands) {
    return node;
  }
  switch (node->op) {
  case Op::Cast:
  case Op::ExactCast:
    return make_cast(node->op, node->type, operands[0]);
  case Op::Negate:
  case Op::BitNot:
  case Op::Not:
    return unary(node->op, operands[0]);
  case Op::Select:
    return select(operands[0], operands[1], operands[2]);
  case Op::Call:
    return call(*node->function, std::move(operands));
  case Op::Load:
  case Op::Address:
  case Op::Checked:
  case Op::Shuffle:
  case Op::Neighbour: {
    ExprNode copy = *node;
    copy.operands = std::move(operands);
    return make(std::move(copy));
  }
  default:
    return binary(node->op, operands[0], operands[1], node->position);
  }
}

bool same(const Expr& left, const Expr& right) {
  if (left == right) {
    return true;
  }
  return left && right && left->op == right->op && left->type == right->type &&
         left->value.u == right->value.u && left->variable == right->variable &&
         left->function == right->function &&
         std::equal(left->operands.begin(), left->operands.end(), right->operands.begin(),
                    right->operands.end(), same);
}

}  // namespace pp::compiler
