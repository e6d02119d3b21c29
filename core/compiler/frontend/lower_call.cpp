// Calls to the file's own functions, which are all inlined.
#include "frontend/jumps.hpp"
#include "frontend/lowering.hpp"

namespace pp::compiler::frontend {
namespace {

// The expression of a function that does nothing but return one, or null.
const Node* formula_of(const FunctionSyntax& function) {
  const std::vector<const Statement*>& body = function.body->children;
  const bool only_returns = body.size() == 1 && body[0]->kind == StatementKind::Return;
  const Node* value = only_returns ? body[0]->value : nullptr;
  return value != nullptr && !value->has_assignment ? value : nullptr;
}

}  // namespace

Value Lowering::lower_call(const Node& node) {
  const Node& callee = *node.operands[0];
  if (callee.kind != NodeKind::Name) {
    throw SourceError(node.position,
                      "a call through a function pointer is not supported; call it by its name");
  }
  if (find_local(callee.text) != nullptr) {
    throw SourceError(node.position, cat('\'', callee.text, "' is not a function"));
  }
  if (const FunctionSyntax* function = parser_.function(callee.text)) {
    return inline_call(*function, node);
  }
  const auto& globals = parser_.top_level().declarations;
  if (const auto global = globals.find(callee.text);
      global != globals.end() && global->second.type != nullptr &&
      global->second.type->form == TypeForm::Pointer) {
    resolve(*global->second.type);  // Refuses a function pointer as such.
  }
  return lower_library_call(callee.text, node);
}

void Lowering::enter(const FunctionSyntax& function, const Position& call) {
  const Declaration& declaration = function.declaration;
  if (std::ranges::find(frames_, &function, &Frame::function) != frames_.end()) {
    throw SourceError(call, cat("recursion is not supported, and '", declaration.name,
                                "' calls itself; use a loop"));
  }
  if (frames_.size() > kMaxInlineDepth) {
    throw SourceError(call, cat("calls are nested deeper than the limit of ", kMaxInlineDepth));
  }
  if (declaration.type->is_variadic) {
    throw SourceError(call, cat("the variadic function '", declaration.name, "' is not supported"));
  }
  frames_.emplace_back();
  frame().function = &function;
  frame().return_label = labels_++;
  frame().result_type = resolve(*declaration.type->inner);
}

void Lowering::lower_body() {
  const FunctionSyntax& function = *frame().function;
  if (!frame().result_type.is_void()) {
    frame().result = new_variable(cat(function.declaration.name, "_result"), frame().result_type,
                                  function.declaration.position);
    emit(begin_lifetime(frame().result, function.declaration.position));
  }
  Block body = collect([&] {
    for (const Statement* statement : function.body->children) {
      lower(*statement);
    }
  });
  resolve_jumps(body, frame().return_label);
  append(block_, std::move(body));
}

Value Lowering::inline_call(const FunctionSyntax& callee, const Node& call) {
  const std::vector<Declaration>& parameters = callee.declaration.type->members;
  const size_t count = call.operands.size() - 1;
  if (count != parameters.size() && !callee.declaration.type->is_variadic) {
    throw SourceError(call.position, cat('\'', callee.declaration.name, "' takes ",
                                         parameters.size(), " argument(s), not ", count));
  }
  // The order is unspecified; this one is gcc's.
  std::vector<Value> arguments(count);
  size_t unsaved = count;
  for (size_t i = count; i-- > 0;) {
    Block effects = collect([&] { arguments[i] = value_of(*call.operands[i + 1]); });
    while (!effects.empty() && unsaved > i + 1) {
      Value& earlier = arguments[--unsaved];
      if (earlier.expr && has_load(earlier.expr)) {
        earlier = temporary(earlier, call.position);
      }
    }
    append(block_, std::move(effects));
  }
  enter(callee, call.position);
  const Node* formula = frame().result_type.is_void() ? nullptr : formula_of(callee);
  for (size_t i = 0; i < count; i++) {
    bind_argument(parameters[i], arguments[i], *call.operands[i + 1], formula);
  }
  Value result;
  if (formula != nullptr) {
    result = shareable(converted(value_of(*formula), frame().result_type, formula->position),
                       call.position);
  } else {
    lower_body();
    result = frame().result ? variable_value(frame().result, frame().result_type) : Value{};
  }
  frames_.pop_back();
  return decayed(result);
}

// A callee cannot change its caller's variables. So a parameter that it never assigns can stand
// for the argument itself, which keeps accesses, bounds and clamps in plain sight of the analysis.
void Lowering::bind_argument(const Declaration& parameter, const Value& argument,
                             const Node& written, const Node* formula) {
  const CType type = resolve_parameter(parameter);
  Value value = converted(argument, type, written.position);
  const Expr expr = value.expr;
  // Arrays may overlap between the file's own functions, which is no error. So where there are
  // directives, each pointer keeps a name of its own, and overlap is judged at run time.
  const bool keeps_name = type.is_pointer() && frame().function->has_directives;
  if (expr && !keeps_name && !frame().function->assigned_names.contains(parameter.name)) {
    const auto can_stand = [&](const Expr& scalar) {
      const bool may_go_stale = has_load(scalar) && (formula == nullptr || formula->has_call);
      return is_small(scalar) && !may_go_stale;
    };
    if (type.is_pointer() && expr->variable) {
      const Expr& offset = expr->operands[0];
      if (!can_stand(offset)) {
        value.expr =
            address(expr->variable, temporary(scalar_value(offset), written.position).expr);
      }
      define(parameter, {.value = value, .is_parameter = true});
      return;
    }
    const bool is_atom = is_constant(expr) || expr->op == Op::Read;
    if (!type.is_pointer() && (is_atom || (formula != nullptr && can_stand(expr)))) {
      define(parameter, {value});
      return;
    }
  }
  emit(assign(define_variable(parameter, type), expr, written.position));
}

}  // namespace pp::compiler::frontend
