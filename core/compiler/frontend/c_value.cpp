// What C's operators and conversions do with values.
#include <algorithm>

#include "frontend/c_type.hpp"
#include "ir/build.hpp"

namespace pp::compiler::frontend {
namespace {

// For an operator that does not take the type.
const char* advice_for(const CType& operand) {
  return operand.is_record()    ? "apply it to the members"
         : operand.is_pointer() ? "apply it to an element, or cast the pointer"
                                : "cast to an integer, or use fmod for a remainder";
}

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

// `value / divisor` as an I64, if its form shows that nothing remains. Else null.
Expr exact_quotient(const Expr& value, int64_t divisor) {
  // In other types, the arithmetic may have wrapped.
  if (value->type != Type::I32 && value->type != Type::I64 && value->type != Type::U64) {
    return nullptr;
  }
  if (is_constant(value)) {
    return value->value.i % divisor == 0 ? integer(value->value.i / divisor) : nullptr;
  }
  if (value->op == Op::Cast && size_of(value->type) == 8) {
    return exact_quotient(value->operands[0], divisor);
  }
  if (value->op != Op::Add && value->op != Op::Subtract && value->op != Op::Multiply) {
    return nullptr;
  }
  const Expr left = exact_quotient(value->operands[0], divisor);
  const Expr right = exact_quotient(value->operands[1], divisor);
  if (value->op != Op::Multiply) {
    return left && right ? binary(value->op, left, right) : nullptr;
  }
  return right  ? cast(Type::I64, value->operands[0]) * right
         : left ? left * cast(Type::I64, value->operands[1])
                : nullptr;
}

[[noreturn]] void refuse_conversion(const CType& from, const CType& to, const Position& position,
                                    std::string_view verdict) {
  throw SourceError(position,
                    cat("converting '", describe(from), "' to '", describe(to), "' ", verdict));
}

constexpr std::string_view kNoAddressAsNumber =
    "is not supported; an address is no number here, so keep an index";

Value converted_pointer(const Value& value, const CType& type, const Position& position,
                        bool is_explicit) {
  if (is_null(value)) {
    return {type, null_address(type.unit())};
  }
  if (!value.type.is_pointer()) {
    refuse_conversion(value.type, type, position, kNoAddressAsNumber);
  }
  if (type.points_to_pointer() != value.type.points_to_pointer()) {
    refuse_pointer_to_pointers(position);
  }
  const CType& from = *value.type.element;
  const CType& to = *type.element;
  const bool differ_in_sign =
      from.is_integral() && to.is_integral() && size_of(from.scalar) == size_of(to.scalar);
  if (!is_explicit && !from.is_void() && !to.is_void() && !differ_in_sign &&
      !have_one_shape(from, to)) {
    refuse_conversion(value.type, type, position,
                      "needs a cast; add one, or declare both with one type");
  }
  if (Expr exact = rescaled(value.expr, type.unit())) {
    return {type, std::move(exact)};
  }
  const int64_t ratio = size_of(type.unit()) / size_of(value.expr->type);
  return {type, address_as(type.unit(), value.expr->variable, value.expr->operands[0] / ratio)};
}

void require_target(const Value& pointer, const Position& position) {
  if (!pointer.expr->variable) {
    throw SourceError(position, "a null pointer has no elements; point it at an array");
  }
}

Value advanced(const Value& pointer, Op op, const Value& count, const Position& position) {
  require_target(pointer, position);
  if (pointer.type.points_to_pointer() && !is_constant(count.expr, 0)) {
    refuse_pointer_to_pointers(position);
  }
  const Expr offset = cast(Type::I64, count.expr) * scalar_count(*pointer.type.element, position);
  return {pointer.type,
          with_operands(pointer.expr, {binary(op, pointer.expr->operands[0], offset)})};
}

// Null if they cannot be compared.
Expr compare_pointers(Op op, const Value& left, const Value& right, const Position& position) {
  if (is_null(left) && is_null(right)) {
    return binary(op, integer(0), integer(0));
  }
  if ((is_null(left) && is_reference(right)) || (is_reference(left) && is_null(right))) {
    return binary(op, integer(is_null(left) ? 0 : 1), integer(is_null(right) ? 0 : 1));
  }
  if (is_null(left) || is_null(right)) {
    return binary(op, is_null(left) ? null_address(right.expr->type) : left.expr,
                  is_null(right) ? null_address(left.expr->type) : right.expr);
  }
  if (!left.type.is_pointer() || !right.type.is_pointer()) {
    return nullptr;
  }
  if (left.type.points_to_pointer() || right.type.points_to_pointer()) {
    refuse_pointer_to_pointers(position);
  }
  if (left.type.element->is_void() || right.type.element->is_void()) {
    return binary(op, rescaled(left.expr, Type::U8), rescaled(right.expr, Type::U8));
  }
  return left.expr->type == right.expr->type ? binary(op, left.expr, right.expr) : nullptr;
}

// Has no expression if the operator does not apply.
Value pointer_operation(Op op, const Value& left, const Value& right, const Position& position) {
  if ((op == Op::Add || op == Op::Subtract) && right.type.is_integral()) {
    return advanced(left, op, right, position);
  }
  if (op == Op::Add && left.type.is_integral()) {
    return advanced(right, op, left, position);
  }
  if (op == Op::Subtract && have_one_shape(left.type, right.type) &&
      !left.type.points_to_pointer()) {
    require_target(left, position);
    return scalar_value(binary(Op::Divide, binary(Op::Distance, left.expr, right.expr),
                               scalar_count(*left.type.element, position), position));
  }
  const Expr holds = is_comparison(op) ? compare_pointers(op, left, right, position) : nullptr;
  return holds ? scalar_value(cast(Type::I32, holds)) : Value{};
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

Value scalar_value(Expr expr) {
  const Type type = expr->type;
  return {CType::of(type), std::move(expr)};
}

Value variable_value(const Variable& variable, const CType& type) {
  if (type.is_pointer()) {
    return {type, address_as(type.unit(), variable, integer(0)), true};
  }
  return variable->is_pointer
             ? object_at(address(variable, integer(0)), 0, type, variable->position)
             : Value{type, read(variable), true};
}

bool is_reference(const Value& value) {
  return value.type.is_pointer() && value.expr->variable &&
         (value.type.points_to_pointer() || !value.expr->variable->is_pointer);
}

Expr rescaled(const Expr& start, Type unit) {
  const int64_t from = size_of(start->type);
  const int64_t to = size_of(unit);
  const Expr& index = start->operands[0];
  const Expr scaled = from >= to ? index * (from / to) : exact_quotient(index, to / from);
  return scaled ? address_as(unit, start->variable, scaled) : nullptr;
}

Value object_at(const Expr& start, int64_t offset, const CType& type, const Position& position) {
  const Expr index = rescaled(start, type.scalar)->operands[0] + offset / size_of(type.scalar);
  return {type,
          type.is_aggregate() ? address_as(type.scalar, start->variable, index)
                              : load_as(type.scalar, start->variable, index, position),
          !type.is_array()};
}

Value member_of(const Value& record, const std::string& name, const Position& position) {
  CType type = record.type;
  int64_t offset = 0;
  for (const size_t number : path_to_member(type, name, position)) {
    const Field field = type.record->fields[number];
    offset += field.offset;
    type = type.is_const ? with_const(field.type) : field.type;
  }
  Value member = object_at(record.expr, offset, type, position);
  member.is_lvalue = member.is_lvalue && record.is_lvalue;
  return member;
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
    throw SourceError(position, "a void expression has no value; make it a statement of its own");
  }
  if (value.type.is_record()) {
    throw SourceError(position, cat('\'', describe(value.type),
                                    "' is neither true nor false; test one of its members"));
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
    throw SourceError(position, "a void expression has no value; make it a statement of its own");
  }
  if (type.is_aggregate() || value.type.is_record()) {
    if (!type.is_record() || !have_one_shape(value.type, type)) {
      refuse_conversion(value.type, type, position, "is not possible; assign the parts one by one");
    }
    return {type, value.expr};
  }
  if (type.is_pointer()) {
    return converted_pointer(value, type, position, is_explicit);
  }
  if (type.scalar == Type::Bool) {
    return {type, truth(value, position)};
  }
  if (value.type.is_pointer()) {
    refuse_conversion(value.type, type, position, kNoAddressAsNumber);
  }
  return {type, cast(type.scalar, value.expr)};
}

Value unary_operation(std::string_view op, const Value& operand, const Position& position) {
  if (op == "!") {
    return scalar_value(cast(Type::I32, unary(Op::Not, truth(operand, position))));
  }
  if (op == "~" ? !operand.type.is_integral() : !operand.type.is_arithmetic()) {
    throw SourceError(position, cat('\'', op, "' does not apply to '", describe(operand.type),
                                    "'; ", advice_for(operand.type)));
  }
  const Expr value = cast(promoted(operand.type.scalar), operand.expr);
  return scalar_value(op == "+" ? value : unary(op == "-" ? Op::Negate : Op::BitNot, value));
}

Value binary_operation(std::string_view op, const Value& left, const Value& right,
                       const Position& position) {
  Value result;
  if (left.type.is_arithmetic() && right.type.is_arithmetic()) {
    result = arithmetic_operation(op_named(op), left, right, position);
  } else if ((left.type.is_pointer() || left.type.is_arithmetic()) &&
             (right.type.is_pointer() || right.type.is_arithmetic())) {
    result = pointer_operation(op_named(op), left, right, position);
  }
  if (!result.expr) {
    throw SourceError(
        position,
        cat('\'', op, "' does not apply to '", describe(left.type), "' and '", describe(right.type),
            "'; ",
            advice_for(left.type.is_pointer() || left.type.is_record() ? left.type : right.type)));
  }
  return result;
}

Value dereferenced(const Value& pointer, const Position& position) {
  if (!pointer.type.is_pointer()) {
    throw SourceError(position,
                      cat('\'', describe(pointer.type),
                          "' is not a pointer or an array; remove the subscript or the '*'"));
  }
  require_target(pointer, position);
  const CType& element = *pointer.type.element;
  const Variable& variable = pointer.expr->variable;
  if (element.is_void()) {
    throw SourceError(position, "a void pointer has no elements; cast it to the type of its data");
  }
  if (element.is_pointer() ||
      (!variable->is_pointer && element.is_arithmetic() && element.scalar == variable->type &&
       is_constant(pointer.expr->operands[0], 0))) {
    return variable_value(variable, element);
  }
  return object_at(pointer.expr, 0, element, position);
}

void refuse_pointer_to_pointers(const Position& position) {
  throw SourceError(position,
                    "a pointer to pointers (T**), or an array of them, is not supported; pass "
                    "one flat array and index it as a[i * n + j]");
}

}  // namespace pp::compiler::frontend
