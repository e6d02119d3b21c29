// What each operation computes: the one definition, for folding, analysis and interpretation.
#pragma once

#include <optional>

#include "ir/expr.hpp"

namespace pp::compiler {

Scalar convert(Scalar value, Type from, Type to);
Scalar apply_unary(Op op, Type type, Scalar operand);

// `type` is the operands'. Empty for an integer division that would trap.
std::optional<Scalar> apply_binary(Op op, Type type, Scalar left, Scalar right);

// Between a Scalar and the bytes that hold it in memory.
Scalar load_scalar(const void* bytes, Type type);
void store_scalar(void* bytes, Type type, Scalar value);

}  // namespace pp::compiler
