// Statements: a tree of values. Control flow is structured, and Break is the only jump.
#pragma once

#include <optional>
#include <vector>

#include "ir/expr.hpp"

namespace pp::compiler {

enum class ReduceOp : uint8_t { Add, Multiply, Min, Max, BitAnd, BitOr, BitXor, And, Or };

// A variable named by a clause.
struct Listed {
  Variable variable;
  Position position;
};

struct ReductionClause {
  ReduceOp op = ReduceOp::Add;  // `-` is Add
  Variable variable;            // a scalar, or the pointer of an array section
  Position position;
  bool is_implied = false;  // by a merge after the loop, so `op` is whatever the loop does
};

struct Clauses {
  std::vector<ReductionClause> reductions;
  std::vector<Listed> privates;
  std::vector<Listed> first_privates;
  std::vector<Listed> last_privates;
};

// What the directives say of a loop's iterations.
enum class Marking : uint8_t {
  None,      // nothing, `seq`, or inside `acc serial`
  Auto,      // parallel if that can be proved: inside `acc kernels`, `auto`, or `safelen`
  Simd,      // `simd` alone: may run in lockstep unless shown otherwise, which is no error
  Parallel,  // independent; so is each loop that `collapse` or `tile` covers
};

// Device level: how a printer should treat a loop.
enum class LoopHint : uint8_t { None, Simd, Unroll, Rolled };

enum class StmtKind : uint8_t {
  Assign,  // variable = value
  Store,   // variable[index] = value
  // Indivisibly: old = target; target = value. The target is variable[index], or the scalar
  // `variable` if there is no index. `value` has no loads and may read `old`; a pure read has none.
  Atomic,
  If,  // value ? body : otherwise
  // `variable`, an I64 that nothing else assigns, runs from `begin` to below `end` by `step` > 0,
  // all evaluated once. Until scheduling, `begin` is 0 and `step` is 1; `end` may be negative.
  For,
  While,     // repeats `body` until a Break
  Break,     // leaves the innermost For or While
  Region,    // `body` under a `parallel`, `teams`, `target`, `kernels` or `serial` directive
  Critical,  // `body` under `omp critical`
  // Host level: runs the outlined loop numbered `site`. If that is not parallel on this call and
  // there is an `otherwise`, runs that instead.
  Launch,
  // Device level.
  LoadVector,   // results = variable[index...], aligned to their total size
  StoreVector,  // variable[index...] = values, likewise
  StreamStore,  // variable[index...] = the whole private array `old`, past the caches; 16-aligned
  Barrier,      // the group's lanes meet, and then see each other's stores
};

struct Stmt;
using Block = std::vector<Stmt>;

struct Stmt {
  StmtKind kind = StmtKind::Break;
  Position position;  // of a loop: its keyword
  Variable variable;
  Expr index;
  Expr value;
  Variable old;
  Expr begin;
  Expr end;
  Expr step;
  Block body;
  Block otherwise;
  Marking marking = Marking::None;
  Expr promise;     // if there is one, the marking means only Auto where it is false
  Clauses clauses;  // of a For or a Region; a combined directive gives just a For
  LoopHint hint = LoopHint::None;
  std::vector<Variable> results;
  std::vector<Expr> values;
  int site = -1;  // its number among an analysed loop's accesses, or among its loops
};

Stmt assign(const Variable& variable, Expr value, Position position = {});
// The IR has no scopes, so a variable with no initialiser is given a zero. That shows analysis that
// it carries nothing from an earlier iteration.
Stmt begin_lifetime(const Variable& variable, Position position);
Stmt store(const Variable& pointer, Expr index, Expr value, Position position = {});
Stmt if_then(Expr condition, Block body, Block otherwise = {}, Position position = {});
Stmt for_range(const Variable& counter, Expr begin, Expr end, Expr step, Block body);
Stmt for_count(const Variable& counter, Expr count, Block body, Position position = {});
Stmt while_true(Block body, Position position = {});
Stmt simple_stmt(StmtKind kind, Position position = {});

void append(Block& block, Block more);

inline bool is_loop(const Stmt& stmt) {
  return stmt.kind == StmtKind::For || stmt.kind == StmtKind::While;
}

struct Parameter {
  Variable variable;
  bool is_plain_char = false;
};

// An entry point, with everything that it calls inlined.
struct Function {
  std::string name;
  Position position;
  std::vector<Parameter> parameters;
  Variable result;  // holds the returned value when `body` ends; null for void
  Block body;
};

}  // namespace pp::compiler
