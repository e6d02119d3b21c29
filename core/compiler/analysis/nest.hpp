// A loop prepared for one pattern of aliasing, with a table of its accesses and inner loops.
#pragma once

#include "analysis/outline.hpp"

namespace pp::compiler {

// Which of a loop's pointers share memory on a call.
struct Sharing {
  std::vector<int> bindings;      // for each of Loop::pointers, numbered by first use
  std::vector<bool> fixed_loads;  // for each of Loop::fixed_loads: whether the host can read it
  bool is_cautious = false;       // the code must be the same, and right, for any bindings
  // Of a fused loop: pairs of its pointers, by number, that are the same array at the same place.
  std::vector<std::pair<int, int>> twins;

  bool operator==(const Sharing&) const = default;
};
Sharing no_sharing(const Loop& loop);
Sharing cautious(Sharing sharing);

struct Input {
  Variable variable;  // never assigned on the device
  Expr source;        // on the host
};

struct Array {
  Variable pointer;
  int binding = 0;
  bool is_constant = false;  // nothing in the loop stores into what it accesses
  int part = -1;             // as in Loop::parts

  // A private array is declared in the nest, or is a view of one that is. No argument stands for
  // it: its binding lies past the results' and has no facts, and its ArrayArgument is empty.
  bool is_private = false;
  int scope = -1;  // of its Declare
  Expr length;
};

// The conditions under which a statement runs, as a tree. Scope 0 is the whole nest.
struct Scope {
  int parent = -1;
  int loop = -1;              // the For whose body this is
  Expr guard;                 // holds throughout the scope
  bool is_repeated = false;   // the body of a While
  bool is_uncertain = false;  // it or a parent depends on something besides `loop` and `guard`
  double operations = 0;      // of its own statements
  double fp64_operations = 0;
};

enum class AccessKind : uint8_t { Read, Write, Atomic };

struct Access {
  AccessKind kind = AccessKind::Read;
  int array = 0;
  int scope = 0;
  Expr index;
  Expr value;  // that a Write stores
  Position position;
  bool may_keep_value = false;  // `a[i] = test ? a[i] : x`, a conditional store in effect
  bool is_commutative = false;  // an Atomic whose order cannot be seen
};

// An integer division by something that the host knows.
struct Division {
  Expr divisor;
  int scope = 0;
  Position position;
};

struct LoopInfo {
  Variable counter;
  Expr count;
  bool has_stable_count = false;  // it would be the same if evaluated inside the loop
  Marking marking = Marking::None;
  Expr promise;  // as in Stmt
  Position position;
  int scope = 0;  // of its body
  VariableSet assigned;

  // Of an inner loop:
  std::vector<Reduction> reductions;
  std::vector<Reduction> ordered;  // those of them whose rounding nothing allows us to change
  std::string obstacle;            // what, besides memory, ties its iterations together
};

struct Nest : Form {
  Position position;
  pp_fp_mode fp = PP_FP_FUSED;
  bool is_cautious = false;
  std::vector<Input> inputs;
  std::vector<Array> arrays;  // the loop's pointers, the results' slots, then the private arrays
  int results_binding = 0;    // the last binding
  std::vector<Scope> scopes;
  std::vector<Access> accesses;  // by site
  std::vector<LoopInfo> loops;   // by site; when parallel, the first is the outer loop
  std::vector<Division> divisions;
  VariableSet shape_inputs;  // those that indices, bounds and guards depend on

  int pointer_count() const;
  bool has_private_arrays() const { return !arrays.empty() && arrays.back().is_private; }
  int array_of(const Variable& pointer) const;
  bool may_alias(const Array& a, const Array& b) const;
  bool is_inside(int scope, int loop) const;
  std::vector<int> path_to(int scope) const;  // outermost first

  // Whether the expression may differ between, or within, the iterations of `loop`.
  bool varies_in(const Expr& expr, int loop) const;
  bool loads_written_array(const Expr& expr) const;
  bool depends_on_data(const Expr& expr) const;  // on anything but inputs and counters
  bool depends_on_inputs_only(const Expr& expr) const;
};

// Slot 0 of the results buffer reports an index out of range; each Result has a later one.
constexpr int64_t kSlotBytes = 8;

Nest make_nest(const Loop& loop, const Form& form, const Sharing& sharing, pp_fp_mode fp);

// A parallel nest around another outer loop, which uses the same inputs and arrays.
Nest with_body(Nest nest, Stmt outer);

// Without the optimisations that depend on aliasing, so that accesses stand as they were written.
Nest make_plain_nest(const Loop& loop, const Form& form);

}  // namespace pp::compiler
