#include "dsl/typing.hpp"

#include <cmath>
#include <map>

#include "dsl/errors.hpp"
#include "ir/math.hpp"

namespace pp::compiler::dsl {
namespace {

bool is_extreme(const Term& call) {
  return call.name == "min" || call.name == "max";
}

// Null if there is none. Every argument is a floating number, which leaves out ldexp.
const MathFunction* find_function(const Term& call) {
  const MathFunction* function =
      find_math_function(is_extreme(call) || call.name == "abs" ? 'f' + call.name : call.name);
  return function != nullptr && is_float(function->parameters[function->arity - 1]) ? function
                                                                                    : nullptr;
}

bool is_condition(Op op) {
  return is_comparison(op) || op == Op::Not || op == Op::And || op == Op::Or;
}

// Void comes before F32, and that before F64.
Type wider(Type one, Type other) {
  return std::max(one, other);
}

class Typer {
 public:
  explicit Typer(const Graph& graph) : graph_(graph) {
    for (const Node& node : graph.nodes) {
      widest_ = node.role == Role::Field ? wider(widest_, node.type) : widest_;
    }
  }

  // From the leaves up. A condition, as a number, is an untyped 0 or 1.
  void infer(Term& term) {
    operations++;
    if (term.op == Op::Read) {
      term.type = graph_.nodes[term.source].type;
    }
    term.is_literal = term.type == Type::Void;
    for (Term& operand : term.operands) {
      infer(operand);
      term.is_literal = term.is_literal && operand.is_literal;
      const bool is_test = term.op == Op::Select && &operand == term.operands.data();
      if (!is_test && !is_condition(term.op)) {
        term.type = wider(term.type, operand.type);
      }
    }
  }

  // The type of a term that meets no other.
  Type own_type(const Term& term) const {
    return term.type != Type::Void ? term.type : term.is_literal ? Type::F64 : widest_;
  }

  Expr number(const Term& term, Type wanted) {
    if (term.is_literal) {
      return rounded(compute(term, Type::F64)->value.f, wanted, term.position);
    }
    return cast(wanted, compute(term, term.type == Type::Void ? wanted : term.type));
  }

  std::vector<Tap> taps;
  int64_t operations = 0;

 private:
  static Expr rounded(double value, Type type, const Position& position) {
    Expr result = floating(value, type);
    const double held = result->value.f;
    if ((std::isinf(held) && !std::isinf(value)) || (held == 0 && value != 0)) {
      throw SourceError(position, "the number does not fit in f32; rescale it, or use f64");
    }
    return result;
  }

  Expr compute(const Term& term, Type type) {
    switch (term.op) {
    case Op::Constant:
      return rounded(term.number, type, term.position);
    case Op::Read:
      return tap(term);
    case Op::Call:
      return apply(term, type);
    case Op::Negate:
      return unary(Op::Negate, number(term.operands[0], type));
    case Op::Select:
      return choose(term, type);
    default:
      return is_condition(term.op) ? select(truth(term), integer(1, type), integer(0, type))
                                   : combine(term, type);
    }
  }

  Expr combine(const Term& term, Type type) {
    Expr left = number(term.operands[0], type);
    return binary(term.op, std::move(left), number(term.operands[1], type));
  }

  Expr choose(const Term& term, Type type) {
    Expr condition = truth(term.operands[0]);
    Expr if_true = number(term.operands[1], type);
    return select(std::move(condition), std::move(if_true), number(term.operands[2], type));
  }

  Expr apply(const Term& term, Type type) {
    const MathFunction& function = math_function(find_function(term)->base_name, type);
    std::vector<Expr> arguments;
    for (const Term& operand : term.operands) {
      if (std::ssize(arguments) == function.arity) {
        arguments = {call(function, arguments)};
      }
      arguments.push_back(number(operand, type));
    }
    return call(function, std::move(arguments));
  }

  Expr truth(const Term& term) {
    if (term.op == Op::Not) {
      return unary(Op::Not, truth(term.operands[0]));
    }
    if (term.op == Op::And || term.op == Op::Or) {
      Expr left = truth(term.operands[0]);
      return binary(term.op, std::move(left), truth(term.operands[1]));
    }
    if (!is_comparison(term.op)) {
      return binary(Op::NotEqual, number(term, own_type(term)), integer(0, own_type(term)));
    }
    const Type common = wider(term.operands[0].type, term.operands[1].type);
    return combine(term, common != Type::Void ? common : own_type(term));
  }

  Expr tap(const Term& term) {
    const Node& source = graph_.nodes[term.source];
    Offset offset = {};
    std::ranges::copy(term.offsets, offset.begin());
    const auto [known, is_new] = numbers_.try_emplace({term.source, offset}, taps.size());
    if (is_new) {
      taps.push_back(
          {term.source, offset, make_variable(source.name, own_type(term)), term.position});
    }
    return term.is_literal ? source.value : read(taps[known->second].value);
  }

  const Graph& graph_;
  Type widest_ = Type::F32;  // of the fields
  std::map<std::pair<int, Offset>, size_t> numbers_;
};

}  // namespace

void check_call(const Term& call) {
  const MathFunction* function = find_function(call);
  if (function == nullptr) {
    throw SourceError(call.position,
                      cat(quote(call.name), " is not a function; use abs, min, max or one of C's, ",
                          "such as sqrt, exp and pow, and put offsets in square brackets"));
  }
  if (function->name != function->base_name) {
    throw SourceError(call.position, cat("a function takes the type of its arguments; write ",
                                         quote(function->base_name), " for ", quote(call.name)));
  }
  const int64_t given = std::ssize(call.operands);
  if (given < function->arity || (given > function->arity && !is_extreme(call))) {
    throw SourceError(call.position, cat(quote(call.name), " is given ", given,
                                         given == 1 ? " argument" : " arguments", "; give it ",
                                         function->arity, is_extreme(call) ? " or more" : ""));
  }
}

void define(Node& node, Term& term, const Graph& graph) {
  Typer typer(graph);
  typer.infer(term);
  const bool is_stage = node.role == Role::Stage;
  node.value = typer.number(term, is_stage ? typer.own_type(term) : node.type);
  // A stage of numbers alone stays untyped, as they are.
  node.type = is_stage && term.is_literal ? Type::Void : node.value->type;
  node.taps = std::move(typer.taps);
  node.operations = typer.operations;
}

Scalar evaluate_default(const Node& param, Term& term, const Graph& graph) {
  Typer typer(graph);
  typer.infer(term);
  const Expr value = typer.number(term, param.type);
  if (!is_constant(value) || !std::isfinite(value->value.f)) {
    throw SourceError(term.position,
                      cat("the default of ", quote(param.name), " must be a finite number; to ",
                          "compute a value from params or fields, make it a stage"));
  }
  return value->value;
}

}  // namespace pp::compiler::dsl
