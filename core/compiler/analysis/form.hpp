// A loop rewritten for a device: how the scalars that it assigns get back to the host.
#pragma once

#include <perfport/compiler.h>

#include <string>

#include "analysis/reductions.hpp"

namespace pp::compiler {

// A scalar that comes back from the device, in a slot of the results buffer.
struct Result {
  Variable variable;  // on the device
  Variable slot;      // a pointer to it
  Variable value;     // on the host, for the epilogue
  bool starts_from_host = false;
};

// An array that the loop only updates, with atomics of one kind whose old values are not used.
struct Tally {
  Variable array;
  Combine combine = Combine::Add;
  bool is_repeatable = false;  // a floating reduction, which must give the same bits each time
};

// Something in the data that makes the order of iterations matter after all.
struct Hazard {
  Expr occurred;  // on the host, before the epilogue
  std::string cause;
  std::string rewrite;
};

struct Form {
  bool is_parallel = false;
  Block body;  // when parallel, one For whose iterations share only memory and `accumulators`
  std::vector<Accumulator> accumulators;
  std::vector<Tally> tallies;
  std::vector<Result> results;
  Block epilogue;  // assignments that the host runs afterwards
  std::vector<Hazard> hazards;
  // In place of results and an epilogue: what one lane runs once the accumulators are final.
  Block finale;
  bool is_host_code = false;  // all of `body` was moved from the host, as `finale` always is

  const Result& add_result(const Variable& variable);
  VariableSet accumulated() const;
  VariableSet exposed() const;  // the host's variables that the device reads, pointers too
};

// Runs as it stands, on one lane.
Form make_serial_form(const Stmt& loop, const VariableSet& live_after);

// Classifies every scalar that the loop assigns as private, a reduction, or written last by some
// iteration. One that carries a value is an error in a loop marked parallel; in other loops there
// is no parallel form, and `obstacle` says why.
struct ParallelResult {
  std::optional<Form> form;
  std::string obstacle;
};
ParallelResult make_parallel_form(const Stmt& loop, const VariableSet& live_after, pp_fp_mode fp);

// An Atomic as ordinary statements.
Block without_atomicity(const Stmt& atomic);

}  // namespace pp::compiler
