// The entry point, and what all parts of lowering share.
#include "frontend/lowering.hpp"

namespace pp::compiler::frontend {
namespace {

// Larger expressions are computed once rather than repeated, or nesting would double them.
constexpr int kSmallNodes = 48;

}  // namespace

Function Lowering::lower_entry(const FunctionSyntax& function) {
  for (const Statement* assertion : parser_.top_level().assertions) {
    if (Lowering(parser_).can_evaluate(*assertion->value)) {
      check_assertion(*assertion);
    }
  }
  const Declaration& declaration = function.declaration;
  Function result{.name = declaration.name, .position = declaration.position};
  enter(function, declaration.position);
  if (frame().result_type.is_pointer()) {
    throw SourceError(declaration.position,
                      "an entry point that returns a pointer is not supported; return an index");
  }
  for (const Declaration& parameter : declaration.type->members) {
    const CType type = resolve_parameter(parameter);
    const Variable variable = define_variable(parameter, type);
    frame().scopes.back()[parameter.name].is_parameter = true;
    result.parameters.push_back({variable, type.is_plain_char});
  }
  lower_body();
  result.result = frame().result;
  if (result.result && declaration.name == "main") {
    block_.insert(block_.begin(),
                  assign(result.result, integer(0, result.result->type), declaration.position));
  } else if (result.result && !frame().has_return) {
    throw SourceError(declaration.position,
                      cat('\'', declaration.name, "' returns '", describe(frame().result_type),
                          "' but has no 'return'"));
  }
  if (default_has_threads_) {
    block_.insert(block_.begin(),
                  assign(default_has_threads_, boolean(true), declaration.position));
  }
  result.body = std::move(block_);
  return result;
}

// An assertion about something that we do not support, such as a struct, cannot reject a file.
bool Lowering::can_evaluate(const Node& node) {
  try {
    evaluate(node);
    return true;
  } catch (const SourceError&) {
    return false;
  }
}

NestingGuard Lowering::nest(const Position& position) {
  charge(1, position);
  return {depth_, kMaxInlinedNesting, position};
}

void Lowering::charge(size_t operations, const Position& position) {
  operations_ += operations;
  if (operations_ > kMaxOperations) {
    throw SourceError(position, cat("with its calls inlined, the function exceeds the limit of ",
                                    kMaxOperations, " operations"));
  }
}

Variable Lowering::new_variable(const std::string& name, const CType& type,
                                const Position& position) {
  if (type.is_array()) {
    throw SourceError(position, cat("the local array '", name,
                                    "' is not supported; pass it as a parameter, or use scalars"));
  }
  if (type.is_void()) {
    throw SourceError(position, cat('\'', name, "' cannot be void"));
  }
  if (type.scalar == Type::Void) {
    throw SourceError(
        position, cat("the void pointer '", name, "' is not supported; declare what it points to"));
  }
  return (type.is_pointer() ? make_pointer : make_variable)(name, type.scalar, position);
}

// The value as it is now, whatever later statements change.
Value Lowering::temporary(const Value& value, const Position& position) {
  if (!value.expr || is_constant(value.expr)) {
    return decayed(value);
  }
  const Variable variable = new_variable("t", value.type, position);
  unchanging_.insert(variable);
  emit(assign(variable, value.expr, position));
  return decayed(variable_value(variable, value.type));
}

bool Lowering::is_small(const Expr& expr) {
  int nodes = 0;
  return !any_node(expr, [&](const Expr&) { return ++nodes > kSmallNodes; });
}

// The value in a form that may be written out several times.
Value Lowering::shareable(const Value& value, const Position& position) {
  return !value.expr || is_small(value.expr) ? value : temporary(value, position);
}

// An expression that has, from now on, the value that the scalar `value` has now.
Expr Lowering::unchanging(const Expr& value, const Position& position) {
  const auto may_change = [&](const Expr& node) {
    return node->op == Op::Load || (node->variable && !unchanging_.contains(node->variable));
  };
  return is_small(value) && !any_node(value, may_change)
             ? value
             : temporary(scalar_value(value), position).expr;
}

}  // namespace pp::compiler::frontend
