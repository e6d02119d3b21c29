// The partial results of a reduction: where they start, and how they are combined.
#pragma once

#include <string>

#include "ir/walk.hpp"

namespace pp::compiler {

enum class Combine : uint8_t {
  Add,
  Multiply,
  Min,  // by comparison, so a NaN term is ignored
  Max,
  LibraryMin,  // by fmin
  LibraryMax,
  BitAnd,
  BitOr,
  BitXor,
  And,
  Or,
  Last,  // `variable` is an iteration's number, and `payload` what the greatest one wrote
};

// A variable of which each lane can keep its own copy, starting from the identity and updated by
// the loop's own statements.
struct Accumulator {
  Combine combine = Combine::Add;
  Variable variable;
  Variable payload;
};

bool matches(ReduceOp op, Combine combine, Type type);
std::string clause_text(Combine combine, const std::string& name);  // "reduction(+:s)"

Expr extreme(Type type, bool greatest);
Expr identity(Combine combine, Type type);
Expr combined(Combine combine, const Expr& earlier, const Expr& later);

std::vector<Variable> variables_of(const std::vector<Accumulator>& accumulators);
Block reset(const std::vector<Accumulator>& accumulators);

// Folds other partial results in; `others` are in the order of variables_of.
Block merge(const std::vector<Accumulator>& accumulators, const std::vector<Expr>& others);

}  // namespace pp::compiler
