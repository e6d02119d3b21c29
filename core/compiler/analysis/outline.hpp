// Splitting a function into the loops that devices run and the host code around them.
#pragma once

#include <bitset>

#include "analysis/form.hpp"

namespace pp::compiler {

// A place in device memory for one of the host's scalars.
struct Cell {
  Variable variable;
  Variable pointer;
};
using CellSet = std::bitset<128>;  // by number in Program::cells

struct Loop {
  Stmt source;                     // with its pointers flattened
  VariableSet live_after;          // of the variables that it assigns, at least
  std::vector<Variable> pointers;  // to the arrays that it accesses
  VariableSet written;
  bool has_local_arrays = false;
  // Views of one pointer that are in different parts share no byte, as with a struct's members.
  std::unordered_map<Variable, int> parts;
  // Integers at constant indices, such as the `*n` of Fortran-callable code. The host reads them
  // where the loop cannot change them, so that they count as inputs.
  std::vector<Expr> fixed_loads;

  Form serial;
  std::optional<Form> parallel;
  std::string obstacle;  // why a loop under a directive has no parallel form
  // Such loops around it, which the host runs, with their obstacles.
  std::vector<std::pair<Position, std::string>> serial_around;

  std::vector<Expr> counts;  // of each dimension, if it is of the kind that can fuse
  int nodes = 0;
  int next = -1;          // the loop launched straight after it, if the two may be able to fuse
  std::string why_apart;  // or why it cannot fuse with the one before it
  // Of a fused loop, which is not among the program's: the loops whose work it does, in order.
  std::vector<const Loop*> members;

  // Not a loop of the source, but code between loops that a device runs if its inputs are there.
  bool is_scalar = false;
  bool may_keep_results = false;  // in cells
  int futile_depth = 0;  // if not 0, keeping gains nothing when so many loops around have one trip
  int tail = -1;         // the scalar code launched straight after it
  CellSet takes;         // its inputs
  CellSet needs;         // those of them that the host must know
  CellSet epilogue_takes;

  bool is_sequential() const { return source.marking == Marking::None; }
};

struct Program {
  Function source;  // as the frontend gave it, for the reference
  pp_fp_mode fp = PP_FP_FUSED;
  Block host;  // with a Launch for each loop
  std::vector<Loop> loops;
  std::vector<Cell> cells;
  std::unordered_map<const VariableInfo*, int> cell_numbers;

  int cell_of(const Variable& variable) const {
    const auto found = cell_numbers.find(variable.get());
    return found == cell_numbers.end() ? -1 : found->second;
  }
};

// Fills `pointers`, `written`, `has_local_arrays` and `fixed_loads` from `source`.
void find_arrays(Loop& loop);

// Checks all that can be checked without arguments.
Program outline(Function function, pp_fp_mode fp);

}  // namespace pp::compiler
