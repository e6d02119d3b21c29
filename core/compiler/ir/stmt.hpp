// Statements: a tree of values. Control flow is structured, and Break is the only jump.
#pragma once

#include <optional>
#include <vector>

#include "ir/data.hpp"
#include "ir/expr.hpp"

namespace pp::compiler {

namespace dsl {
struct Graph;
}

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

// What only the host can do. Pointers among the arguments are Addresses, and sizes are U64 bytes.
enum class Service : uint8_t {
  Allocate,    // (size), which starts as zeros if `text` is "calloc"
  Reallocate,  // (pointer, size)
  Free,        // (pointer)
  Copy,        // (to, from, size), which may overlap if `text` is "memmove"
  Fill,        // (to, byte, size)
  Print,       // (stream, arguments...) with `text` as the format; the stream is 1 or 2
  Clock,       // gives the seconds of the clock `text`, as an F64
  Library,     // any other: `text` names it. It writes through its first argument, if it has one
  Fail,        // ends the call, with `text` as the reason, and perhaps an exit status
  Inspect,     // shows any values to the call's Inspector, and changes nothing
};

enum class StmtKind : uint8_t {
  Assign,  // variable = value
  Store,   // variable[index] = value, in a view if the value's type is another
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
  // The pointer `variable`, which nothing else assigns, points to a new local array of `value`
  // elements (an I64) with unspecified contents. It lives until this statement runs again.
  Declare,
  // Has the host do `service` with `values`, and gives the result to `variable`, if there is one.
  Request,
  // Host level: runs the outlined loop numbered `site`. If that is not parallel on this call and
  // there is an `otherwise`, runs that instead.
  Launch,
  // Device level.
  LoadVector,   // results = variable[index...], aligned to their total size
  StoreVector,  // variable[index...] = values, likewise
  StreamStore,  // variable[index...] = the whole private array `old`, past the caches; 16-aligned
  StreamCopy,   // variable[index...] = `end` elements from the Load `value` on, past the caches
  // Starts to copy `end` elements, 4 to 16 aligned bytes, from the Load `value` to the shared
  // variable[index...].
  Fetch,
  Await,    // ends a batch of the lane's Fetches, and waits for all but the last `value` batches
  Barrier,  // the group's lanes meet, and then see each other's stores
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
  bool is_rare = false;       // of an If: it should stay a branch, and out of the way
  bool is_streaming = false;  // of a StoreVector: caches need not keep it
  std::vector<Variable> results;
  std::vector<Expr> values;
  Service service = Service::Allocate;
  std::string text;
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
Stmt declare_array(const Variable& pointer, Expr length, Position position = {});
Stmt request(Service service, std::vector<Expr> arguments, const Variable& result,
             Position position = {});
Stmt simple_stmt(StmtKind kind, Position position = {});

void append(Block& block, Block more);

inline bool is_loop(const Stmt& stmt) {
  return stmt.kind == StmtKind::For || stmt.kind == StmtKind::While;
}

// The type that a Store or an Atomic accesses.
inline Type accessed_type(const Stmt& stmt) {
  return stmt.kind == StmtKind::Atomic  ? stmt.old->type
         : stmt.kind == StmtKind::Store ? stmt.value->type
                                        : stmt.variable->type;
}

struct Parameter {
  Variable variable;
  bool is_plain_char = false;
  std::shared_ptr<const Record> record;  // if it points to structs, or is one
  // A struct by value: `variable` points to the caller's, and only reads it.
  bool is_copied = false;
  std::optional<Scalar> default_value;  // of a stencil file's `param`
};

// A variable that belongs to the module: file-scope, or `static` in a function.
struct Global {
  std::string name;  // empty if it cannot be set and read by name
  std::string key;   // the same in every function, and unique in the module
  Position position;
  DataType type;  // of a pointer: what it points to
  bool is_pointer = false;
  bool is_const = false;
  bool is_defined = true;     // false for an `extern` that no file defines
  std::string initial;        // the bytes that it starts with; the rest are zero
  std::string target;         // of a pointer: the key of what it starts in; empty for null
  int64_t target_offset = 0;  // in bytes

  // What stands for it in one function. A scalar or a pointer has its value when the body starts,
  // and gives it back at the end. Anything else, and a scalar whose address is taken, is reached
  // through a pointer that nothing assigns.
  Variable variable;

  bool is_in_memory() const { return variable->is_pointer && !is_pointer; }
};

// An entry point, with everything that it calls inlined.
struct Function {
  std::string name;
  Position position;
  std::vector<Parameter> parameters;
  std::vector<Global> globals;  // those that it uses, and those that they start out pointing into
  Variable result;              // holds the returned value when `body` ends; null for void
  Block body;

  // Of a stencil file. Every array parameter has these I64 extents, which the call supplies.
  std::vector<Variable> extents;
  std::shared_ptr<const dsl::Graph> graph;
};

}  // namespace pp::compiler
