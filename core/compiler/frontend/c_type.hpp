// C's types with their names resolved, and values of them.
#pragma once

#include <memory>

#include "ir/expr.hpp"

namespace pp::compiler::frontend {

struct CType {
  enum class Kind : uint8_t { Scalar, Pointer, Array };

  Kind kind = Kind::Scalar;
  Type scalar = Type::Void;  // of a pointer or an array: what it finally holds
  bool is_plain_char = false;
  bool is_const = false;
  std::shared_ptr<const CType> element;
  Expr length;  // of an array: an I64 that stays the same while the type is in scope; may be null

  static CType of(Type scalar) { return {.scalar = scalar}; }

  bool is_void() const { return kind == Kind::Scalar && scalar == Type::Void; }
  bool is_arithmetic() const { return kind == Kind::Scalar && scalar != Type::Void; }
  bool is_integral() const { return kind == Kind::Scalar && is_integer(scalar); }
  bool is_pointer() const { return kind == Kind::Pointer; }
  bool is_array() const { return kind == Kind::Array; }
};

// A pointer or an array is an Address; a void value has no expression. An lvalue's expression
// names its place: a Read, a Load, or the Address of a pointer variable.
struct Value {
  CType type;
  Expr expr;
  bool is_lvalue = false;
};

CType pointer_to(const CType& element);
CType array_of(const CType& element, Expr length);
CType with_const(CType type);
std::string describe(const CType& type);

// How many scalars a value of the type holds, as an I64.
Expr scalar_count(const CType& type, const Position& position);

Type promoted(Type type);
Type common_type(Type left, Type right);

Value scalar_value(Expr expr);
Value variable_value(const Variable& variable, const CType& type);

// What using a value gives: an array becomes a pointer to its first element.
Value decayed(Value value);

// Whether the value is other than zero or null, as a Bool.
Expr truth(const Value& value, const Position& position);

// Converts as assignment does, or as a cast does.
Value converted(const Value& value, const CType& type, const Position& position,
                bool is_explicit = false);

// C's operators, all but those that sequence or assign.
Value unary_operation(std::string_view op, const Value& operand, const Position& position);
Value binary_operation(std::string_view op, const Value& left, const Value& right,
                       const Position& position);
Value dereferenced(const Value& pointer, const Position& position);

}  // namespace pp::compiler::frontend
