// Splitting a function into the loops that devices run and the host code around them.
#pragma once

#include "analysis/form.hpp"

namespace pp::compiler {

struct Loop {
  Stmt source;  // with its pointers flattened
  VariableSet live_after;
  std::vector<Variable> pointers;  // to the arrays that it accesses
  VariableSet written;
  // Integers at constant indices, such as the `*n` of Fortran-callable code. The host reads them
  // where the loop cannot change them, so that they count as inputs.
  std::vector<Expr> fixed_loads;

  Form serial;
  std::optional<Form> parallel;
  std::string obstacle;  // why a loop under a directive has no parallel form

  int next = -1;          // the loop launched straight after it, if the two may be able to fuse
  std::string why_apart;  // or why it cannot fuse with the one before it
  // Of a fused loop, which is not among the program's: the loops whose work it does, in order.
  std::vector<const Loop*> members;

  bool is_sequential() const { return source.marking == Marking::None; }
};

struct Program {
  Function source;  // as the frontend gave it, for the reference
  pp_fp_mode fp = PP_FP_FUSED;
  Block host;  // with a Launch for each loop
  std::vector<Loop> loops;
};

// Checks all that can be checked without arguments.
Program outline(Function function, pp_fp_mode fp);

}  // namespace pp::compiler
