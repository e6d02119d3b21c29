// Calls of the algorithms of primitives.h. Each is a Library request, whose text is its name and
// whose values are its arguments. The name of a user's function follows the text, after a space.
#pragma once

#include <string_view>

#include "ir/stmt.hpp"

namespace pp::compiler {

enum class Algorithm : uint8_t {
  Fill,
  Random,
  Reduce,
  ArgMin,
  ArgMax,
  InclusiveScan,
  ExclusiveScan,
  InclusiveSegmentedScan,
  ExclusiveSegmentedScan,
  Histogram,
  Select,
  SelectIf,
  SelectWith,
  Unique,
  ReduceByKey,
  Sort,
  SortDescending,
  SortByKey,
  SortByKeyDescending,
  LowerBound,
  UpperBound,
  Gather,
  Scatter,
  Gemv,
  Gemm,
  GemmStrided,
  Spmv,
};

struct Primitive {
  enum class Role : uint8_t {
    Length,     // an I64, as a stride is
    Bits,       // a U64
    Scalar,     // of the elements' type
    Operator,   // an I32 pp_operator_kind
    Predicate,  // of an element, and of the Scalar if there is one; an I32 like an operator's
    Input,
    Output,  // which may be read too
  };
  // The arrays of a family have one type.
  enum class Family : uint8_t { Elements, Keys, Integers, Flags };
  enum class Result : uint8_t { None, Element, Index };

  struct Parameter {
    Role role;
    Family family = Family::Elements;
  };

  Algorithm algorithm;
  std::string_view name;
  std::vector<Parameter> parameters;
  Result result = Result::None;

  // The first parameter of its kind, or -1.
  int find(Role role) const;
  int find_array(Family family) const;
};

// Null if there is no such thing, or the statement is something else.
const Primitive* find_primitive(std::string_view name);
const Primitive* primitive_of(const Stmt& stmt);

inline bool uses_device(const Stmt& stmt) {
  return stmt.kind == StmtKind::Launch || primitive_of(stmt) != nullptr;
}

Stmt call_primitive(Algorithm algorithm, std::vector<Expr> arguments, const Position& position);
std::string user_function_of(const Stmt& call);  // empty if it has none

// Whether every device must give the serial version's bits.
bool has_one_answer(const Stmt& call);

// Asks whether two stretches of memory share a byte. Each is an Address and an I64 count of
// elements, which if negative stands for the whole array around the address.
Stmt ask_overlap(std::vector<Expr> stretches, const Variable& result, const Position& position);
bool asks_overlap(const Stmt& stmt);

// As written_pointer, but with every output of such a call.
std::vector<Variable> pointers_written_by(const Stmt& stmt);

}  // namespace pp::compiler
