// Expressions: typed, immutable, shared, and free of side effects.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "ir/type.hpp"
#include "support/error.hpp"

namespace pp::compiler {

struct DataType;
struct MathFunction;

// A variable is its address: names are only for people, and need not be unique. There are no
// scopes; a variable holds an unspecified value until it is assigned.
struct VariableInfo {
  std::string name;
  // Of the value, or of the elements that it points to. A struct's elements are unsigned integers
  // as wide as its alignment, and those of `void` are bytes.
  Type type = Type::Void;
  bool is_pointer = false;  // arrays of any rank are flat, and indexed in elements
  Position position;
  // Of a pointer that stands for a view in an outlined loop: the pointer that it views.
  std::shared_ptr<const VariableInfo> viewed;
  bool is_punned = false;  // of a view whose bytes its loop may also access as another type
  // Of a pointer, if known: the struct or array that it points to. Only for naming parts of it.
  std::shared_ptr<const DataType> layout;
  // Of a pointer to a working array of a stencil file: nothing reads it after the time loop.
  bool is_scratch = false;
};
using Variable = std::shared_ptr<const VariableInfo>;

Variable make_variable(std::string name, Type type, Position position = {});
Variable make_pointer(std::string name, Type element, Position position = {});

// Nothing converts implicitly. Unless noted, operands and result have one type, which for
// arithmetic is 32 bits or wider. Signed overflow is undefined, as in C.
//
// An access or an Address whose type is not its pointer's is a *view*: it treats the memory there
// as an array of its own type, in which its index counts. That is how a struct's members are
// reached, and how pointers are cast. Outlined loops have a pointer for each view instead.
enum class Op : uint8_t {
  Constant,
  Read,       // of a scalar `variable`
  Load,       // variable[operands[0]], with an I64 index
  Address,    // variable + operands[0], with an I64 index, or null if there is no variable. Only as
              // the value of an Assign to a pointer, or as an operand of a comparison or Distance
  Distance,   // between two Addresses, in elements: I64
  Cast,       // as in C; to Bool it means != 0
  ExactCast,  // between integers, of a value that is known to fit
  Negate,
  BitNot,
  Not,  // Bool
  Add,
  Subtract,
  Multiply,
  Divide,
  Remainder,
  BitAnd,
  BitOr,
  BitXor,
  ShiftLeft,
  ShiftRight,
  Min,    // integers only
  Max,    // integers only
  Equal,  // comparisons give Bool
  NotEqual,
  Less,
  LessEqual,
  Greater,
  GreaterEqual,
  And,     // Bool; the second operand is evaluated only if needed
  Or,      // likewise
  Select,  // operands[0] is Bool; only the chosen operand is evaluated
  Call,    // of `function`
  // Device level.
  // operands[0] if it is in [operands[1], operands[2]). Otherwise operands[1], after setting
  // variable[0] to value.i: the one expression with an effect.
  Checked,
  Group,    // this group's number: I64
  Lane,     // this lane's number in its group: I64
  Shuffle,  // operands[0] as the lane numbered Lane ^ value.i has it; the whole sub-group must ask
  Neighbour,  // likewise from the lane numbered Lane + value.i; unspecified past the sub-group
};

struct ExprNode;
using Expr = std::shared_ptr<const ExprNode>;

struct ExprNode {
  Op op = Op::Constant;
  Type type = Type::Void;
  std::vector<Expr> operands;
  Scalar value;
  Variable variable;
  const MathFunction* function = nullptr;
  Position position;  // of what can fail: loads and integer division
  int site = -1;      // of a Load: its number among the accesses of an analysed loop
};

// Builders fold constants, and drop integer operations that do nothing.
Expr constant(Type type, Scalar value);
Expr integer(int64_t value, Type type = Type::I64);  // converted to `type`, which may be floating
Expr floating(double value, Type type);
Expr boolean(bool value);
Expr read(const Variable& variable);
Expr load(const Variable& pointer, Expr index, Position position = {});
Expr address(const Variable& pointer, Expr index);
Expr null_address(Type element);
Expr load_as(Type type, const Variable& pointer, Expr index, Position position = {});
Expr address_as(Type type, const Variable& pointer, Expr index);
Expr cast(Type type, Expr value);
Expr exact_cast(Type type, Expr value);
Expr unary(Op op, Expr operand);
Expr binary(Op op, Expr left, Expr right, Position position = {});
Expr select(Expr condition, Expr if_true, Expr if_false);
Expr call(const MathFunction& function, std::vector<Expr> arguments);
Expr checked(Expr index, Expr low, Expr high, const Variable& fault, int64_t code);
Expr device_value(Op op);
Expr shuffle(Expr value, int64_t lane_mask);
Expr neighbour(Expr value, int64_t distance);

// `node` over other operands, folded again.
Expr with_operands(const Expr& node, std::vector<Expr> operands);

constexpr bool is_comparison(Op op) {
  return op >= Op::Equal && op <= Op::GreaterEqual;
}
// Whether only the first operand is sure to be evaluated.
inline bool is_lazy(Op op) {
  return op == Op::Select || op == Op::And || op == Op::Or;
}
inline bool is_constant(const Expr& expr) {
  return expr->op == Op::Constant;
}
inline bool is_constant(const Expr& expr, int64_t value) {
  return is_constant(expr) && is_integer(expr->type) && expr->value.i == value;
}
inline bool is_read_of(const Expr& expr, const Variable& variable) {
  return expr->op == Op::Read && expr->variable == variable;
}

// Whether two expressions are written alike.
bool same(const Expr& left, const Expr& right);

}  // namespace pp::compiler
