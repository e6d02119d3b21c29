// What a stencil computes in one cell, as a graph in which equal terms are one term.
#pragma once

#include <array>
#include <functional>
#include <map>

#include "ir/expr.hpp"

namespace pp::compiler::stencil {

// Every grid has three dimensions. One of rank 2 is flat in y, and one of rank 1 in z too.
constexpr int kZ = 0;
constexpr int kY = 1;
constexpr int kX = 2;
constexpr std::array<int, 3> kDimensions = {kZ, kY, kX};

using Offset = std::array<int, 3>;
using Extents = std::array<int64_t, 3>;

inline Offset operator+(const Offset& a, const Offset& b) {
  return {a[kZ] + b[kZ], a[kY] + b[kY], a[kX] + b[kX]};
}

// A depth in cells, on each side of a box.
struct Margins {
  Offset low{};
  Offset high{};

  bool operator==(const Margins&) const = default;
};

// Why some code is no stencil, or its steps cannot be fused. The text follows "because".
class Obstacle : public Error {
 public:
  explicit Obstacle(const std::string& why) : Error(PP_ERROR_UNSUPPORTED, why) {}
};

enum class TermKind : uint8_t {
  Constant,
  Input,   // the launch's scalar numbered `subject`
  Weight,  // element `amount` of the array `subject`
  Tap,     // `subject` in the cell at `offset`
  Edge,    // whether the cell is among the first `amount`, or the last -`amount`, along `subject`
  Coordinate,  // the cell's along `subject`, plus `amount`: I64
  Operation,
};

struct Term {
  TermKind kind = TermKind::Constant;
  Type type = Type::Void;
  int subject = 0;
  int64_t amount = 0;  // a Constant's bits
  Offset offset{};
  Op op = Op::Constant;
  const MathFunction* function = nullptr;
  std::vector<int> operands;

  auto operator<=>(const Term&) const = default;
};

// A Constant, or an Operation on these operands.
Expr to_expr(const Term& term, std::vector<Expr> operands = {});

// Operands have lower numbers than what uses them.
class Terms {
 public:
  const Term& operator[](int number) const { return terms_[number]; }
  int size() const { return static_cast<int>(terms_.size()); }

  int add(Term term);
  int constant(const Expr& value);
  int tap(Type type, int subject, const Offset& offset = {});
  int edge(int dimension, int64_t amount);
  int operation(Op op, Type type, std::vector<int> operands);
  int select(int condition, int if_true, int if_false);

  // The root and all that it uses, in ascending order.
  std::vector<int> below(int root) const;
  std::vector<Term> leaves(int root, TermKind kind) const;

  // Builds `root` of other terms here. `leaf` gives what stands for each that is no Operation.
  int import(const Terms& from, int root, const std::function<int(const Term&)>& leaf);

  // Equal for terms that are built alike.
  std::string text(int root) const;

 private:
  int fold(const Term& term);

  std::vector<Term> terms_;
  std::map<Term, int> numbers_;
};

}  // namespace pp::compiler::stencil
