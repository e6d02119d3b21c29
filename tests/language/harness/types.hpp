#pragma once

#include <perfport/compiler.h>

#include <cstddef>
#include <cstdint>
#include <stdexcept>

namespace pp::test {

// Calls `visitor` with a zero of the C++ type that holds `type`; for bool, that is a byte.
template <typename Visitor>
auto visit_type(pp_type type, Visitor visitor) {
  switch (type) {
  case PP_TYPE_I8:
    return visitor(std::int8_t{});
  case PP_TYPE_BOOL:
  case PP_TYPE_U8:
    return visitor(std::uint8_t{});
  case PP_TYPE_I16:
    return visitor(std::int16_t{});
  case PP_TYPE_U16:
    return visitor(std::uint16_t{});
  case PP_TYPE_I32:
    return visitor(std::int32_t{});
  case PP_TYPE_U32:
    return visitor(std::uint32_t{});
  case PP_TYPE_I64:
    return visitor(std::int64_t{});
  case PP_TYPE_U64:
    return visitor(std::uint64_t{});
  case PP_TYPE_F32:
    return visitor(float{});
  case PP_TYPE_F64:
    return visitor(double{});
  default:
    throw std::invalid_argument("not a type of values");
  }
}

inline std::size_t size_of(pp_type type) {
  return visit_type(type, [](auto zero) { return sizeof(zero); });
}

inline bool is_floating(pp_type type) {
  return type == PP_TYPE_F32 || type == PP_TYPE_F64;
}

}  // namespace pp::test
