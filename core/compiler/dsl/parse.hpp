// A stencil file as it is written.
#pragma once

#include "dsl/graph.hpp"
#include "frontend/token.hpp"

namespace pp::compiler::dsl {

// An expression. `op` is Constant for a number, Read for a name, or else as in the IR.
struct Term {
  Op op = Op::Constant;
  Position position;
  double number = 0;
  std::string name;  // that is read or called
  std::vector<int64_t> offsets;
  std::vector<Term> operands;
  size_t depth = 1;

  // Void where it takes the type of what it meets. Only a number such as 0.5f has one at first.
  Type type = Type::Void;
  bool is_literal = false;  // made of untyped numbers alone
  int source = -1;          // the node that it reads
};

struct Statement {
  Node node;                  // with what the line itself says
  std::optional<Term> value;  // of a param: its default
};

struct Syntax {
  int rank = 0;
  Position position;  // of `grid`
  std::vector<Statement> statements;
};

// Throws the errors of all lines together.
Syntax parse(const std::vector<frontend::Token>& tokens);

}  // namespace pp::compiler::dsl
