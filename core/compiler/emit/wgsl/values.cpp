#include "emit/wgsl/values.hpp"

#include <cfloat>
#include <cmath>

#include "ir/arithmetic.hpp"
#include "ir/print.hpp"

namespace pp::compiler::wgsl {

std::string_view type_name(Type type) {
  return is_float(type) || type == Type::Bool ? name_of(type)
         : is_wide(type)                      ? "vec2<u32>"
         : is_signed(type)                    ? "i32"
                                              : "u32";
}

std::string literal(Scalar value, Type type) {
  if (type == Type::Bool) {
    return value.i != 0 ? "true" : "false";
  }
  if (is_wide(type)) {
    return cat("vec2(", value.u & UINT32_MAX, "u, ", value.u >> 32, "u)");
  }
  if (is_integer(type)) {
    return !is_signed(type) ? cat(value.u, 'u')
           : value.i < 0    ? cat("i32(", value.i, ')')
                            : cat(value.i, 'i');
  }
  Scalar bits;
  store_scalar(&bits, type, value);
  const bool is_normal =
      type == Type::F32 ? std::isnormal(static_cast<float>(value.f)) : std::isnormal(value.f);
  // A driver that sees these may decide how they compare, as if no value were infinite.
  if ((!is_normal && bits.u != 0) || std::abs(value.f) >= FLT_MAX) {
    return helper("keep", type, helper("of_bits", type, literal(bits, Type::U64)));
  }
  const std::string number = number_text(value, type) + (type == Type::F32 ? "f" : "lf");
  return value.f < 0 ? cat('(', number, ')') : number;
}

std::string to_bits(Type type, const std::string& value) {
  return type == Type::F64                           ? helper("bits", type, value)
         : type == Type::F32                         ? cat("bitcast<u32>(", value, ')')
         : is_wide(type) || type_name(type) == "u32" ? value
                                                     : cat("u32(", value, ')');
}

std::string from_bits(Type type, const std::string& bits) {
  switch (type) {
  case Type::F64:
    return helper("of_bits", type, bits);
  case Type::F32:
    return cat("bitcast<f32>(", bits, ')');
  case Type::I32:
    return cat("i32(", bits, ')');
  default:
    return size_of(type) < 4 ? helper("of_word", type, bits) : bits;
  }
}

std::string helper(std::string_view name, Type type, const std::string& arguments) {
  return cat("pp_", name, '_', name_of(type), '(', arguments, ')');
}

}  // namespace pp::compiler::wgsl
