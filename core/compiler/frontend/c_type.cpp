#include "frontend/c_type.hpp"

#include <algorithm>

namespace pp::compiler::frontend {
namespace {

Op op_named(std::string_view text) {
  constexpr std::pair<std::string_view, Op> kOperators[] = {
      {"+", Op::Add},        {"-", Op::Subtract},    {"*", Op::Multiply}, {"/", Op::Divide},
      {"%", Op::Remainder},  {"&", Op::BitAnd},      {"|", Op::BitOr},    {"^", Op::BitXor},
      {"<<", Op::ShiftLeft}, {">>", Op::ShiftRight}, {"==", Op::Equal},   {"!=", Op::NotEqual},
      {"<", Op::Less},       {"<=", Op::LessEqual},  {">", Op::Greater},  {">=", Op::GreaterEqual}};
  return std::ranges::find(kOperators, text, &std::pair<std::string_view, Op>::first)->second;
}

bool is_null(const Value& value) {
  return value.type.is_pointer() ? !value.expr->variable
                                 : value.type.is_integral() && is_constant(value.expr, 0);
}

// Lengths are compared only where both are constant, as in C.
bool have_one_shape(const CType& left, const CType& right) {
  if (left.kind != right.kind || left.scalar != right.scalar) {
    return false;
  }
  if (left.length && right.length && is_constant(left.length) && is_constant(right.length) &&
      !same(left.length, right.length)) {
    return false;
  }
  return !left.element || have_one_shape(*left.element, *right.element);
}

Value converted_pointer(const Value& value, const CType& type, const Position& position,
                        bool is_explicit) {
  if (is_null(value)) {
    return {type, null_address(type.scalar)};
  }
  // A void pointer's Address still has the type of the elements that it came from.
  if (!value.type.is_pointer() || (type.scalar != Type::Void && type.scalar != value.expr->type)) {
    throw SourceError(position, cat("converting '", describe(value.type), "' to '", describe(type),
                                    "' is not supported; keep each array to one element type"));
  }
  if (!is_explicit && type.scalar != Type::Void && value.type.scalar != Type::Void &&
      !have_one_shape(value.type, type)) {
    throw SourceError(position, cat("converting '", describe(value.type), "' to '", describe(type),
                                    "' needs a cast"));
  }
  return {type, value.expr};
}

void require_target(const Value& pointer, const Position& position) {
  if (pointer.type.scalar == Type::Void || !pointer.expr->variable) {
    throw SourceError(position, "a null or void pointer has no elements");
  }
}

Value advanced(const Value& pointer, Op op, const Value& count, const Position& position) {
  require_target(pointer, position);
  const Expr offset = binary(Op::Multiply, cast(Type::I64, count.expr),
                             scalar_count(*pointer.type.element, position));
  return {pointer.type,
          address(pointer.expr->variable, binary(op, pointer.expr->operands[0], offset))};
}

// Has no expression if the operator does not apply.
Value pointer_operation(Op op, const Value& left, const Value& right, const Position& position) {
  if ((op == Op::Add || op == Op::Subtract) && right.type.is_integral()) {
    return advanced(left, op, right, position);
  }
  if (op == Op::Add && left.type.is_integral()) {
    return advanced(right, op, left, position);
  }
  if (op == Op::Subtract && have_one_shape(left.type, right.type)) {
    require_target(left, position);
    return scalar_value(binary(Op::Divide, binary(Op::Distance, left.expr, right.expr),
                               scalar_count(*left.type.element, position), position));
  }
  if (!is_comparison(op)) {
    return {};
  }
  const Expr first = is_null(left) ? null_address(right.expr->type) : left.expr;
  const Expr second = is_null(right) ? null_address(first->type) : right.expr;
  if (first->op != Op::Address || second->op != Op::Address || first->type != second->type) {
    return {};
  }
  const bool are_null = is_null(left) && is_null(right);
  return scalar_value(
      cast(Type::I32, are_null ? binary(op, integer(0), integer(0)) : binary(op, first, second)));
}

// Likewise.
Value arithmetic_operation(Op op, const Value& left, const Value& right, const Position& position) {
  const bool is_shift = op == Op::ShiftLeft || op == Op::ShiftRight;
  const bool takes_floats = is_comparison(op) || op == Op::Add || op == Op::Subtract ||
                            op == Op::Multiply || op == Op::Divide;
  if (!takes_floats && !(left.type.is_integral() && right.type.is_integral())) {
    return {};
  }
  const Type type =
      is_shift ? promoted(left.type.scalar) : common_type(left.type.scalar, right.type.scalar);
  const Expr result = binary(op, cast(type, left.expr), cast(type, right.expr), position);
  return scalar_value(is_comparison(op) ? cast(Type::I32, result) : result);
}

}  // namespace

CType pointer_to(const CType& element) {
  return {.kind = CType::Kind::Pointer,
          .scalar = element.scalar,
          .is_plain_char = element.is_plain_char,
          .element = std::make_shared<const CType>(element)};
}

CType array_of(const CType& element, Expr length) {
  CType array = pointer_to(element);
  array.kind = CType::Kind::Array;
  array.length = std::move(length);
  return array;
}

CType with_const(CType type) {
  if (type.is_array()) {
    return array_of(with_const(*type.element), type.length);
  }
  type.is_const = true;
  return type;
}

std::string describe(const CType& type) {
  constexpr std::string_view kNames[] = {"void",  "_Bool",          "signed char", "unsigned char",
                                         "short", "unsigned short", "int",         "unsigned int",
                                         "long",  "unsigned long",  "float",       "double"};
  std::string text(type.is_plain_char ? "char" : kNames[static_cast<int>(type.scalar)]);
  const CType* inner = &type;
  if (type.is_pointer()) {
    inner = type.element.get();
    text += inner->is_array() ? " (*)" : " *";
  }
  for (; inner->is_array(); inner = inner->element.get()) {
    const bool is_known = inner->length && is_constant(inner->length);
    text += is_known ? cat('[', inner->length->value.i, ']') : "[]";
  }
  return text;
}

Expr scalar_count(const CType& type, const Position& position) {
  if (!type.is_array()) {
    return integer(1);
  }
  if (!type.length) {
    throw SourceError(position, cat("the size of '", describe(type), "' is not known"));
  }
  return binary(Op::Multiply, type.length, scalar_count(*type.element, position));
}

Type promoted(Type type) {
  return size_of(type) < 4 ? Type::I32 : type;
}

Type common_type(Type left, Type right) {
  // From I32 on, the types are numbered in the order in which they win.
  return std::max(promoted(left), promoted(right));
}

Value scalar_value(Expr expr) {
  const Type type = expr->type;
  return {CType::of(type), std::move(expr)};
}

Value variable_value(const Variable& variable, const CType& type) {
  return {type, type.is_pointer() ? address(variable, integer(0)) : read(variable), true};
}

Value decayed(Value value) {
  if (value.type.is_array()) {
    value.type = pointer_to(*value.type.element);
  }
  value.type.is_const = false;
  value.is_lvalue = false;
  return value;
}

Expr truth(const Value& value, const Position& position) {
  if (value.type.is_void()) {
    throw SourceError(position, "a void expression has no value");
  }
  const Value zero = scalar_value(integer(0, Type::I32));
  return cast(Type::Bool, value.type.is_pointer()
                              ? binary_operation("!=", value, zero, position).expr
                              : value.expr);
}

Value converted(const Value& value, const CType& type, const Position& position, bool is_explicit) {
  if (type.is_void()) {
    return {};
  }
  if (value.type.is_void()) {
    throw SourceError(position, "a void expression has no value");
  }
  if (type.is_pointer()) {
    return converted_pointer(value, type, position, is_explicit);
  }
  if (type.is_arithmetic() && type.scalar == Type::Bool) {
    return {type, truth(value, position)};
  }
  if (type.is_array() || value.type.is_pointer()) {
    throw SourceError(position, cat("converting '", describe(value.type), "' to '", describe(type),
                                    "' is not supported"));
  }
  return {type, cast(type.scalar, value.expr)};
}

Value unary_operation(std::string_view op, const Value& operand, const Position& position) {
  if (op == "!") {
    return scalar_value(cast(Type::I32, unary(Op::Not, truth(operand, position))));
  }
  if (op == "~" ? !operand.type.is_integral() : !operand.type.is_arithmetic()) {
    throw SourceError(position,
                      cat('\'', op, "' does not apply to '", describe(operand.type), '\''));
  }
  const Expr value = cast(promoted(operand.type.scalar), operand.expr);
  return scalar_value(op == "+" ? value : unary(op == "-" ? Op::Negate : Op::BitNot, value));
}

Value binary_operation(std::string_view op, const Value& left, const Value& right,
                       const Position& position) {
  Value result;
  if (left.type.is_arithmetic() && right.type.is_arithmetic()) {
    result = arithmetic_operation(op_named(op), left, right, position);
  } else if (!left.type.is_void() && !right.type.is_void()) {
    result = pointer_operation(op_named(op), left, right, position);
  }
  if (!result.expr) {
    throw SourceError(position, cat('\'', op, "' does not apply to '", describe(left.type),
                                    "' and '", describe(right.type), '\''));
  }
  return result;
}

Value dereferenced(const Value& pointer, const Position& position) {
  if (!pointer.type.is_pointer()) {
    throw SourceError(position,
                      cat('\'', describe(pointer.type), "' is not a pointer or an array"));
  }
  require_target(pointer, position);
  const CType& element = *pointer.type.element;
  if (element.is_array()) {
    return {element, pointer.expr};
  }
  return {element, load(pointer.expr->variable, pointer.expr->operands[0], position), true};
}

}  // namespace pp::compiler::frontend
