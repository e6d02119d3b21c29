// Recognising updates that can be regrouped, and combining their partial results.
#pragma once

#include <optional>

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

struct Reduction {
  Accumulator accumulator;
  // One update an iteration at most, `s = s op term` in the variable's own type: terms can be
  // computed apart and then applied in order.
  bool has_single_term = false;
  bool has_hazard = false;  // in one of its updates

  bool rounds() const;  // whether regrouping changes the result
  // Whether merging turns the starting value into 0 or 1, even if no iteration updated it.
  bool normalises() const;
};

struct Update {
  Combine combine = Combine::Add;
  bool is_single_term = false;
  // If set, holds for a term that makes the order of updates matter: a NaN in `m = m > x ? m : x`,
  // which replaces m and is replaced in turn, or an extreme that does not fit the variable.
  Expr hazard;
};

// What the statement does to `variable`, if it is an assignment, or an `if` around one, that
// updates the variable and uses it for nothing else.
std::optional<Update> recognise_update(const Stmt& stmt, const Variable& variable);

// Succeeds if every use of `variable` in a loop's body is an update of one kind.
std::optional<Reduction> recognise_reduction(const Block& body, const Variable& variable);

// Where that fails: the first use that is no such update.
Position find_other_use(const Block& body, const Variable& variable);

bool matches(ReduceOp op, Combine combine, Type type);
std::string clause_text(Combine combine, const std::string& name);  // "reduction(+:s)"

Expr identity(Combine combine, Type type);
Expr combined(Combine combine, const Expr& earlier, const Expr& later);

std::vector<Variable> variables_of(const std::vector<Accumulator>& accumulators);
Block reset(const std::vector<Accumulator>& accumulators);

// Folds other partial results in; `others` are in the order of variables_of.
Block merge(const std::vector<Accumulator>& accumulators, const std::vector<Expr>& others);

}  // namespace pp::compiler
