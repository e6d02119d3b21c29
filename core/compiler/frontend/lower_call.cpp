// Calls to the module's own functions, which are all inlined.
#include "frontend/jumps.hpp"
#include "frontend/last_words.hpp"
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
    look_up(callee.text, node.position);  // It may be a function pointer, and refused already.
    throw SourceError(
        node.position,
        cat('\'', callee.text,
            "' is not a function; rename the variable, or put an operator before the bracket"));
  }
  if (const FunctionSyntax* function = linker_.function(frame().unit, callee.text)) {
    check_prototype(*function);
    return inline_call(*function, node);
  }
  const auto& globals = top_level().declarations;
  if (const auto global = globals.find(callee.text);
      global != globals.end() && global->second.type != nullptr &&
      global->second.type->form == TypeForm::Pointer) {
    resolve(*global->second.type);  // Refuses a function pointer as such.
  }
  if (lessons_.takes_externals && globals.contains(callee.text)) {
    return lower_external_call(globals.at(callee.text), node);
  }
  return lower_library_call(callee.text, node);
}

Value Lowering::lower_external_call(const Declaration& prototype, const Node& call) {
  const CType type = resolve(*prototype.type->inner);
  std::vector<Expr> arguments;
  for (const Value& argument : library_arguments(call)) {
    arguments.push_back(argument.expr);
  }
  const Variable result = type.is_void() ? nullptr : new_variable("result", type, call.position);
  Stmt stmt = request(Service::Library, std::move(arguments), result, call.position);
  stmt.text = prototype.name;
  emit(std::move(stmt));
  return result ? scalar_value(variable_value(result, type).expr) : Value();
}

// The result's type, and then the parameters'.
std::vector<CType> Lowering::signature_of(const TypeSyntax& function) {
  std::vector<CType> types = {resolve(*function.inner)};
  collect([&] {
    for (const Declaration& parameter : function.members) {
      types.push_back(parameter.type != nullptr ? resolve_parameter(parameter)
                                                : CType::of(Type::I32));
      const CType& type = types.back();
      if (type.is_arithmetic() || type.is_pointer()) {  // Later lengths may mention it.
        const auto make = type.is_pointer() ? make_pointer : make_variable;
        frame().scopes.back()[parameter.name] = {
            variable_value(make(parameter.name, type.unit(), parameter.position), type)};
      }
    }
  });
  return types;
}

// A linker would not notice, and the call would pass garbage.
void Lowering::check_prototype(const FunctionSyntax& callee) {
  const size_t unit = frame().unit;
  const auto found = top_level().declarations.find(callee.declaration.name);
  if (unit == callee.unit || found == top_level().declarations.end() ||
      found->second.type == nullptr || found->second.type->form != TypeForm::Function ||
      !checked_prototypes_.emplace(unit, &callee).second) {
    return;
  }
  const Declaration& prototype = found->second;
  const std::vector<CType> promised =
      at_file_scope(unit, [&] { return signature_of(*prototype.type); });
  std::vector<CType> defined =
      at_file_scope(callee.unit, [&] { return signature_of(*callee.declaration.type); });
  defined.resize(promised.size() == 1 ? 1 : defined.size());  // `f()` says nothing of them.
  const auto agree = [](const CType& left, const CType& right) {
    // Fortran-callable code is often declared with flat pointers, and defined with rows.
    return left.is_pointer() && right.is_pointer() && !left.record && !right.record
               ? left.scalar == right.scalar
               : have_one_shape(left, right);
  };
  if (!std::ranges::equal(promised, defined, agree)) {
    throw SourceError(prototype.position,
                      cat('\'', prototype.name, "' is defined with other types at ",
                          callee.declaration.position.text(),
                          "; declare it in one header that both files include"));
  }
}

void Lowering::enter(const FunctionSyntax& function, const Position& call) {
  const Declaration& declaration = function.declaration;
  if (std::ranges::find(frames_, &function, &Frame::function) != frames_.end()) {
    throw SourceError(call, cat("recursion is not supported, and '", declaration.name,
                                "' calls itself; use a loop"));
  }
  if (frames_.size() > kMaxInlineDepth) {
    throw SourceError(call, cat("calls are nested deeper than the limit of ", kMaxInlineDepth,
                                "; merge some of the functions"));
  }
  if (declaration.type->is_variadic) {
    throw SourceError(call, cat("the variadic function '", declaration.name,
                                "' is not supported; give it fixed parameters"));
  }
  frames_.push_back({.unit = function.unit});
  frame().function = &function;
  frame().call = call;
  frame().return_label = labels_++;
  frame().result_type = resolve(*declaration.type->inner);
}

void Lowering::lower_body() {
  const FunctionSyntax& function = *frame().function;
  const Position& position = function.declaration.position;
  const std::string name = cat(function.declaration.name, "_result");
  if (frame().result_type.is_record()) {
    frame().result = new_object(name, frame().result_type, position).expr->variable;
  } else if (!frame().result_type.is_void()) {
    frame().result = new_variable(name, frame().result_type, position);
    emit(begin_lifetime(frame().result, position));
  }
  Block body = collect([&] {
    for (std::span rest(function.body->children); !rest.empty(); rest = rest.subspan(1)) {
      if (parallel_loops_ == 0 || !are_last_words(rest)) {
        lower_item(*rest[0]);
      }
    }
  });
  resolve_jumps(body, frame().return_label);
  if (frame().merges_after_it) {  // It is written for a team, whose region is its caller's.
    Stmt region = simple_stmt(StmtKind::Region, position);
    region.body = std::exchange(body, {});
    body.push_back(std::move(region));
  }
  append(block_, std::move(body));
}

Value Lowering::inline_call(const FunctionSyntax& callee, const Node& call) {
  const std::vector<Declaration>& parameters = callee.declaration.type->members;
  const size_t count = call.operands.size() - 1;
  if (count != parameters.size() && !callee.declaration.type->is_variadic) {
    throw SourceError(
        call.position,
        cat('\'', callee.declaration.name, "' takes ", parameters.size(), " argument(s), not ",
            count, "; match its definition at ", callee.declaration.position.text()));
  }
  // The order is unspecified; this one is gcc's.
  std::vector<Value> arguments(count);
  size_t unsaved = count;
  for (size_t i = count; i-- > 0;) {
    Block effects = collect([&] { arguments[i] = value_of(*call.operands[i + 1]); });
    while (!effects.empty() && unsaved > i + 1) {
      Value& earlier = arguments[--unsaved];
      if (earlier.type.is_record() || (earlier.expr && call_may_change(earlier.expr))) {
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
    result = shareable(convert(value_of(*formula), frame().result_type, formula->position),
                       call.position);
  } else {
    lower_body();
    result = frame().result ? variable_value(frame().result, frame().result_type) : Value{};
  }
  frames_.pop_back();
  return decayed(result);
}

// A parameter that the callee never assigns can stand for the argument itself, if the callee cannot
// change that. This keeps accesses, bounds and clamps in plain sight of the analysis.
void Lowering::bind_argument(const Declaration& parameter, const Value& argument,
                             const Node& written, const Node* formula) {
  const CType type = resolve_parameter(parameter);
  const Position& position = written.position;
  Value value = convert(argument, type, position);
  const Expr expr = value.expr;
  const bool changes_nothing = formula != nullptr && !formula->has_call;
  const auto can_stand = [&](const Expr& part) {
    return is_small(part) && (changes_nothing || !call_may_change(part));
  };
  // Arrays may overlap between the file's own functions, which is no error. So where there are
  // directives, each pointer keeps a name of its own, and overlap is judged at run time.
  const bool keeps_name = type.is_pointer() && frame().function->has_directives &&
                          !is_reference(value) &&
                          !thread_storage_.is_object(expr->variable, around_.owner);
  if (expr && !keeps_name && !frame().function->assigned_names.contains(parameter.name)) {
    if (type.is_pointer() && expr->variable &&
        (is_reference(value) || changes_nothing || !exposed_.contains(expr->variable))) {
      const Expr& offset = expr->operands[0];
      if (!can_stand(offset)) {
        value.expr = with_operands(expr, {temporary(scalar_value(offset), position).expr});
      }
      define(parameter, {.value = value, .is_parameter = true});
      return;
    }
    const bool is_atom = is_constant(expr) || expr->op == Op::Read;
    const bool may_stand = type.is_record()
                               ? changes_nothing && !frame().result_type.is_pointer()
                               : type.is_arithmetic() && (is_atom || formula != nullptr);
    if (may_stand && can_stand(expr)) {
      value.is_lvalue = type.is_record();
      define(parameter, {value});
      return;
    }
  }
  write(define_variable(parameter, type), value, position);
}

}  // namespace pp::compiler::frontend
