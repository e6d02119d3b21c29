#pragma once

#include <cstdint>
#include <string_view>

namespace pp::compiler {

// The scalar types, numbered as pp_type. A Bool is a byte that holds 0 or 1.
enum class Type : uint8_t { Void, Bool, I8, U8, I16, U16, I32, U32, I64, U64, F32, F64 };

constexpr bool is_float(Type type) {
  return type == Type::F32 || type == Type::F64;
}
constexpr bool is_integer(Type type) {
  return type != Type::Void && !is_float(type);
}
constexpr bool is_signed(Type type) {
  return type == Type::I8 || type == Type::I16 || type == Type::I32 || type == Type::I64;
}

constexpr int64_t size_of(Type type) {
  constexpr int64_t kSizes[] = {0, 1, 1, 1, 2, 2, 4, 4, 8, 8, 4, 8};
  return kSizes[static_cast<int>(type)];
}

// Whether both are integer types, and every value of `from` is also one of the wider `to`.
constexpr bool holds_all(Type to, Type from) {
  if (!is_integer(to) || !is_integer(from) || to == Type::Bool) {
    return false;
  }
  return from == Type::Bool || (size_of(to) > size_of(from) && (is_signed(to) || !is_signed(from)));
}

constexpr std::string_view name_of(Type type) {
  constexpr std::string_view kNames[] = {"void", "bool", "i8",  "u8",  "i16", "u16",
                                         "i32",  "u32",  "i64", "u64", "f32", "f64"};
  return kNames[static_cast<int>(type)];
}

// A value of a type known from context. Integers are extended to 64 bits as their type says, and
// an F32 is held as the double of the same value.
union Scalar {
  int64_t i = 0;
  uint64_t u;
  double f;
};

}  // namespace pp::compiler
