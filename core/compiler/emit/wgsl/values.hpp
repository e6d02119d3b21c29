// How each type is held. Integers below 32 bits are extended to an i32 or a u32. A *wide* one, of
// 64 bits, is a vec2<u32> with its low word first.
#pragma once

#include <string>

#include "ir/type.hpp"

namespace pp::compiler::wgsl {

constexpr bool is_wide(Type type) {
  return type == Type::I64 || type == Type::U64;
}

std::string_view type_name(Type type);
std::string literal(Scalar value, Type type);

// Between a value and its bits, which are a u32 or, for 8 bytes, a vec2<u32>. Bits beyond the
// type's own are unspecified on the way out and ignored on the way in.
std::string to_bits(Type type, const std::string& value);
std::string from_bits(Type type, const std::string& bits);

// The library's function for that type, applied.
std::string helper(std::string_view name, Type type, const std::string& arguments);

}  // namespace pp::compiler::wgsl
