// From an element type to code for it. Each function calls `body` with a zero of a C++ type, and
// types that the code cannot tell apart share one, since each costs compile time.
#pragma once

#include "common/library.hpp"

namespace pp::vendor {

template <typename T>
using BitsOf = std::conditional_t<sizeof(T) == 8, std::uint64_t, std::uint32_t>;

inline bool is_floating(pp_type type) {
  return type == PP_TYPE_F32 || type == PP_TYPE_F64;
}

inline bool is_wide(pp_type type) {
  return type == PP_TYPE_I64 || type == PP_TYPE_U64 || type == PP_TYPE_F64;
}

// What makes unsigned order a signed type's, by exclusive or.
template <typename Bits>
Bits sign_bias(pp_type type) {
  return type == PP_TYPE_I32 || type == PP_TYPE_I64 ? ~(~Bits{0} >> 1) : 0;
}

// For elements that are only moved.
template <typename Body>
auto with_bits(pp_type type, const Body& body) {
  return is_wide(type) ? body(std::uint64_t{}) : body(std::uint32_t{});
}

template <typename Body>
auto with_floating(pp_type type, const Body& body) {
  return is_wide(type) ? body(double{}) : body(float{});
}

// For sums and equality. Unsigned integers wrap around.
template <typename Body>
auto with_number(pp_type type, const Body& body) {
  return is_floating(type) ? with_floating(type, body) : with_bits(type, body);
}

// For flags, which are only compared with zero.
template <typename Body>
auto with_flag(pp_type type, const Body& body) {
  if (type == PP_TYPE_BOOL || type == PP_TYPE_I8 || type == PP_TYPE_U8) {
    return body(std::uint8_t{});
  }
  require(type == PP_TYPE_I32 || type == PP_TYPE_U32, "it takes flags of 8 or 32 bits");
  return body(std::uint32_t{});
}

inline void require_sum(const pp_problem& problem) {
  require(problem.op == PP_OPERATOR_SUM, "it takes only sums for this algorithm");
}

inline void require_integer_keys(const pp_problem& problem) {
  require(!is_floating(problem.types[0]), "it takes only integer keys for this algorithm");
}

[[noreturn]] inline void decline_algorithm() {
  decline("it does not have this algorithm");
}

}  // namespace pp::vendor
