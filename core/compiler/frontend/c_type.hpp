// C's types with their names resolved, and values of them.
#pragma once

#include <memory>

#include "ir/data.hpp"
#include "ir/expr.hpp"

namespace pp::compiler::frontend {

struct RecordType;

struct CType {
  enum class Kind : uint8_t { Scalar, Pointer, Array, Record };

  Kind kind = Kind::Scalar;
  // Of a pointer or an array: what it finally holds. Of a record: an unsigned integer as wide as
  // its alignment.
  Type scalar = Type::Void;
  bool is_plain_char = false;
  bool is_const = false;
  std::shared_ptr<const CType> element;
  Expr length;  // of an array: an I64 that stays the same while the type is in scope; may be null
  std::shared_ptr<const RecordType> record;  // also of what finally holds one
  int64_t alignment = 0;                     // if a typedef sets it

  static CType of(Type scalar) { return {.scalar = scalar}; }

  bool is_void() const { return kind == Kind::Scalar && scalar == Type::Void; }
  bool is_arithmetic() const { return kind == Kind::Scalar && scalar != Type::Void; }
  bool is_integral() const { return kind == Kind::Scalar && is_integer(scalar); }
  bool is_pointer() const { return kind == Kind::Pointer; }
  bool is_array() const { return kind == Kind::Array; }
  bool is_record() const { return kind == Kind::Record; }
  bool is_aggregate() const { return is_array() || is_record(); }
  bool points_to_pointer() const { return is_pointer() && element->is_pointer(); }

  // What an Address of, or into, the type counts in.
  Type unit() const { return scalar == Type::Void ? Type::U8 : scalar; }
};

struct Field {
  std::string name;  // empty for an anonymous struct or union
  CType type;
  int64_t offset = 0;
};

// A struct or a union. One that is only declared has no fields.
struct RecordType {
  Record layout;
  std::vector<Field> fields;
  bool is_union = false;
  Type common = Type::Void;  // the type of all the scalars in it, if they have one
  int64_t payload = 0;       // its bytes that are not padding
};

// A pointer, an array or a record is an Address in the type's unit; a void value has no
// expression. An lvalue's expression names its place: a Read, a Load, the Address of a pointer
// variable, or that of a record.
//
// `&x` of a variable that is not in memory is a *reference*: an Address whose variable is `x`
// itself. Dereferencing gives `x` back, so an out-pointer costs nothing. No reference may remain in
// finished IR: see `Lessons`.
struct Value {
  CType type;
  Expr expr;
  bool is_lvalue = false;
};

// c_type.cpp
CType pointer_to(const CType& element);
CType array_of(const CType& element, Expr length);
CType record_of(std::shared_ptr<const RecordType> record);
CType with_const(CType type);
std::string describe(const CType& type);

// Lengths are compared only where both are constant, and qualifiers not at all.
bool have_one_shape(const CType& left, const CType& right);

// How many of its units a value of the type takes, and how many bytes, as an I64.
Expr scalar_count(const CType& type, const Position& position);
Expr byte_size(const CType& type, const Position& position);
int64_t alignment_of(const CType& type);
int64_t payload_of(const CType& type);  // of a type with a constant size

// How the host sees an object of the type, or what a pointer of the type points to.
DataType data_type_of(const CType& type);

// The IR's pointer for a pointer of the type, or for an object of it.
Variable make_typed_pointer(const std::string& name, const CType& type, const Position& position);

// The fields that lead to a member, through any anonymous ones, by their numbers.
std::vector<size_t> path_to_member(const CType& type, const std::string& name,
                                   const Position& position);

Type promoted(Type type);
Type common_type(Type left, Type right);

// c_value.cpp
Value scalar_value(Expr expr);
Value variable_value(const Variable& variable, const CType& type);
bool is_reference(const Value& value);

// The object of `type` that lies `offset` bytes after an Address whose unit is no narrower.
Value object_at(const Expr& start, int64_t offset, const CType& type, const Position& position);
Value member_of(const Value& record, const std::string& name, const Position& position);

// The same Address in another unit. Null if its index may not be a whole number of those.
Expr rescaled(const Expr& start, Type unit);

// What using a value gives: an array becomes a pointer to its first element.
Value decayed(Value value);

// Whether the value is other than zero or null, as a Bool.
Expr truth(const Value& value, const Position& position);

// Converts as assignment does, or as a cast does. For pointers, prefer Lowering::convert, which
// needs no division.
Value converted(const Value& value, const CType& type, const Position& position,
                bool is_explicit = false);

// C's operators, all but those that sequence or assign.
Value unary_operation(std::string_view op, const Value& operand, const Position& position);
Value binary_operation(std::string_view op, const Value& left, const Value& right,
                       const Position& position);
Value dereferenced(const Value& pointer, const Position& position);

[[noreturn]] void refuse_pointer_to_pointers(const Position& position);

}  // namespace pp::compiler::frontend
