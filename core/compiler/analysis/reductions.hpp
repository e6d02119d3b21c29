// Recognising updates that can be regrouped.
#pragma once

#include <optional>

#include "analysis/accumulators.hpp"

namespace pp::compiler {

struct Reduction {
  Accumulator accumulator;
  // One update an iteration at most, `s = s op term` in the variable's own type: terms can be
  // computed apart and then applied in order.
  bool has_single_term = false;
  bool has_hazard = false;  // in one of its updates
  bool only_tests = false;  // as in Update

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
  // `s = s != 0`, which is what a constant term leaves of either `&&` or `||`. It counts as And.
  bool only_tests = false;
};

// What the statement does to `variable`, if it is an assignment, or an `if` around one, that
// updates the variable and uses it for nothing else.
std::optional<Update> recognise_update(const Stmt& stmt, const Variable& variable);

// Succeeds if every use of `variable` in a loop's body is an update of one kind.
std::optional<Reduction> recognise_reduction(const Block& body, const Variable& variable);

// Where that fails: the first use that is no such update.
Position find_other_use(const Block& body, const Variable& variable);

// Refuses a clause with another operator than the updates'. `wanted` is what to write instead.
void require_operator(const ReductionClause& clause, const Reduction& reduction,
                      const std::string& wanted);

std::string scan_clause_text(const Reduction& reduction);  // "reduction(inscan, +:s)"

// Takes the temporaries out of the updates in a loop's body. Gives the variables that an iteration
// may read from the one before.
VariableSet expose_updates(Block& body, const VariableSet& live_after,
                           bool spells_out_terms = false);
// The two copies of an inlined `f` in `MAX(m, f(x))` are alike only without their temporaries.
void spell_out_updates(Block& body, const VariableSet& carried, const VariableSet& live_after);

// These set bits of an I32.
Stmt raise_flag(const Variable& flag, const Expr& condition);
void raise_on_hazards(Block& body, const Variable& variable, const Variable& flag);

}  // namespace pp::compiler
