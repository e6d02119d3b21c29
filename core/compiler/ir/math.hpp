// The functions of <math.h> that kernels may call.
#pragma once

#include <span>
#include <string_view>

#include "ir/type.hpp"

namespace pp::compiler {

struct MathFunction {
  std::string_view name;       // in C: "sinf"
  std::string_view base_name;  // in dialects that overload: "sin"
  Type result;
  Type parameters[3];
  int arity;
  int cost;  // in arithmetic operations, roughly
  Scalar (*evaluate)(const Scalar* arguments);
};

std::span<const MathFunction> math_functions();

// Null if there is none of that C name. Type-generic macros such as isnan, and functions on
// integers, are not here: they are ordinary expressions.
const MathFunction* find_math_function(std::string_view name);
const MathFunction& math_function(std::string_view base_name, Type type);

}  // namespace pp::compiler
