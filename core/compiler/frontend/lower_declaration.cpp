// Types, names and constants.
#include "frontend/lowering.hpp"

namespace pp::compiler::frontend {
namespace {

bool holds_pointers(const CType& type) {
  return type.is_pointer() || (type.is_array() && holds_pointers(*type.element));
}

const CType& require_flat(const CType& element, const Position& position) {
  if (holds_pointers(element)) {
    throw SourceError(position,
                      "a pointer to pointers (T**), or an array of them, is not supported; pass "
                      "one flat array and index it as a[i * n + j]");
  }
  size_t rank = 0;
  for (const CType* inner = &element; inner->is_array(); inner = inner->element.get()) {
    NestingGuard::check(++rank, kMaxNesting, position);
  }
  return element;
}

}  // namespace

CType Lowering::resolve(const TypeSyntax& syntax) {
  const NestingGuard guard = nest(syntax.position);
  const CType type = resolve_unqualified(syntax);
  return syntax.is_const ? with_const(type) : type;
}

CType Lowering::resolve_unqualified(const TypeSyntax& syntax) {
  switch (syntax.form) {
  case TypeForm::Basic:
    return {.scalar = syntax.scalar, .is_plain_char = syntax.is_plain_char};
  case TypeForm::Named:
    if (is_among(syntax.name, "omp_lock_t omp_nest_lock_t")) {
      throw SourceError(syntax.position, cat("locks ('", syntax.name,
                                             "') are not supported; use 'atomic' or 'reduction'"));
    }
    return look_up(syntax.name, syntax.position).value.type;
  case TypeForm::Enum: {
    // As gcc chooses it.
    const bool is_negative = std::ranges::any_of(syntax.members, [&](const Declaration& member) {
      return enumerator_value(member).expr->value.i < 0;
    });
    return CType::of(is_negative ? Type::I32 : Type::U32);
  }
  case TypeForm::Pointer:
    return pointer_to(require_flat(resolve(*syntax.inner), syntax.position));
  case TypeForm::Array:
    return resolve_array(syntax);
  case TypeForm::Typeof: {
    if (syntax.inner != nullptr) {
      return resolve(*syntax.inner);
    }
    CType type;
    collect([&] { type = evaluate(*syntax.operand).type; });
    return type;
  }
  case TypeForm::Record:
    throw SourceError(syntax.position,
                      cat("a ", syntax.name, " is not supported; pass each member ",
                          "as a parameter or an array of its own"));
  case TypeForm::Function:
    throw SourceError(syntax.position,
                      "a function pointer is not supported; call the function by its name");
  case TypeForm::Unsupported:
    break;
  }
  throw SourceError(syntax.position, syntax.name);
}

CType Lowering::resolve_array(const TypeSyntax& syntax) {
  const CType element = require_flat(resolve(*syntax.inner), syntax.position);
  if (syntax.operand == nullptr) {
    return array_of(element, nullptr);
  }
  const Value length = value_of(*syntax.operand);
  if (!length.type.is_integral() || (is_constant(length.expr) && length.expr->value.i < 0)) {
    throw SourceError(syntax.operand->position, "an array's length must be an integer from 0 up");
  }
  return array_of(element, cast(Type::I64, unchanging(length.expr, syntax.position)));
}

// An array parameter is a pointer, and its first length means nothing.
CType Lowering::resolve_parameter(const Declaration& parameter) {
  if (parameter.name.empty()) {
    throw SourceError(parameter.position, "the parameter has no name");
  }
  if (parameter.type->form == TypeForm::Array) {
    return pointer_to(require_flat(resolve(*parameter.type->inner), parameter.position));
  }
  const CType type = resolve(*parameter.type);
  return type.is_array() ? pointer_to(*type.element) : type;
}

const Lowering::Symbol* Lowering::find_local(const std::string& name) {
  for (auto scope = frame().scopes.rbegin(); scope != frame().scopes.rend(); ++scope) {
    if (const auto found = scope->find(name); found != scope->end()) {
      return &found->second;
    }
  }
  return nullptr;
}

const Lowering::Symbol& Lowering::look_up(const std::string& name, const Position& position) {
  if (const Symbol* local = find_local(name)) {
    return *local;
  }
  if (const auto known = globals_.find(name); known != globals_.end()) {
    return known->second;
  }
  const TopLevel& top_level = parser_.top_level();
  if (top_level.functions.contains(name)) {
    throw SourceError(position, cat("a function pointer to '", name,
                                    "' is not supported; call the function by its name"));
  }
  const auto declared = top_level.declarations.find(name);
  if (declared == top_level.declarations.end()) {
    throw SourceError(position, cat('\'', name, "' is not declared"));
  }
  frames_.emplace_back();
  Symbol symbol = define_global(declared->second, position);
  frames_.pop_back();
  return globals_[name] = std::move(symbol);
}

Lowering::Symbol Lowering::define_global(const Declaration& declaration, const Position& use) {
  if (declaration.storage == Storage::Enumerator) {
    return {enumerator_value(declaration)};
  }
  const std::string& name = declaration.name;
  if (parser_.top_level().thread_private.contains(name)) {
    throw SourceError(use, cat("the 'threadprivate' variable '", name,
                               "' is not supported; declare it inside the loop"));
  }
  Symbol symbol{.value = {resolve(*declaration.type)},
                .is_type = declaration.storage == Storage::Typedef};
  const CType& type = symbol.value.type;
  if (symbol.is_type) {
    return symbol;
  }
  if (type.is_arithmetic() && type.is_const && declaration.initializer != nullptr) {
    const Block effects = collect([&] {
      symbol.value = converted(value_of(*declaration.initializer), type, declaration.position);
    });
    if (!effects.empty() || !is_constant(symbol.value.expr)) {
      throw SourceError(declaration.position, cat("the value of '", name, "' is not constant"));
    }
    return symbol;
  }
  const bool is_table = type.is_array() && declaration.initializer != nullptr;
  throw SourceError(use, cat("the file-scope ", is_table ? "table" : "variable", " '", name,
                             "' is not supported; pass it as a parameter",
                             type.is_arithmetic() ? ", or make it const with a value" : ""));
}

void Lowering::define(const Declaration& declaration, Symbol symbol) {
  const bool is_type = symbol.is_type;
  const auto [known, is_new] = frame().scopes.back().emplace(declaration.name, std::move(symbol));
  if (!is_new && !(is_type && known->second.is_type)) {
    throw SourceError(declaration.position, cat('\'', declaration.name, "' is declared twice"));
  }
}

Variable Lowering::define_variable(const Declaration& declaration, const CType& type) {
  Variable variable = new_variable(declaration.name, type, declaration.position);
  define(declaration, {variable_value(variable, type)});
  if (!frame().function->assigned_names.contains(declaration.name)) {
    unchanging_.insert(variable);
  }
  return variable;
}

void Lowering::declare(const Declaration& declaration) {
  if (declaration.storage == Storage::Enumerator) {
    define(declaration, {enumerator_value(declaration)});
    return;
  }
  if (declaration.type->form == TypeForm::Function && declaration.storage != Storage::Typedef) {
    return;
  }
  const CType type = resolve(*declaration.type);
  if (declaration.storage == Storage::Typedef) {
    define(declaration, {.value = {type}, .is_type = true});
    return;
  }
  const auto refuse_storage = [&] {
    throw SourceError(
        declaration.position,
        cat("the ", declaration.storage == Storage::Static ? "static" : "extern", " variable '",
            declaration.name, "' is not supported; pass it as a parameter"));
  };
  const bool is_lasting = declaration.storage != Storage::None && !type.is_array();
  if (is_lasting && (!type.is_const || declaration.initializer == nullptr)) {
    refuse_storage();
  }
  const Variable variable = define_variable(declaration, type);
  if (declaration.initializer == nullptr) {
    emit(begin_lifetime(variable, declaration.position));
    return;
  }
  const Value value = converted(value_of(*declaration.initializer), type, declaration.position);
  if (type.is_const && is_constant(value.expr)) {
    frame().scopes.back()[declaration.name].value = value;
  } else if (is_lasting) {
    refuse_storage();
  } else {
    emit(assign(variable, value.expr, declaration.position));
  }
}

Value Lowering::enumerator_value(const Declaration& enumerator) {
  charge(1, enumerator.position);
  const Expr base = enumerator.initializer == nullptr
                        ? integer(0)
                        : integer_constant(*enumerator.initializer, "an enumerator's value");
  const int64_t first = base->value.i;
  if (first < INT32_MIN || first > int64_t{UINT32_MAX} - enumerator.increment) {
    throw SourceError(enumerator.position, cat("an enumerator beyond 32 bits, '", enumerator.name,
                                               "', is not supported"));
  }
  const int64_t value = first + enumerator.increment;
  return scalar_value(integer(value, value > INT32_MAX ? Type::U32 : Type::I32));
}

Expr Lowering::integer_constant(const Node& node, std::string_view what) {
  Value value;
  const Block effects = collect([&] { value = value_of(node); });
  if (!effects.empty() || !value.type.is_integral() || !is_constant(value.expr)) {
    throw SourceError(node.position, cat(what, " must be an integer constant"));
  }
  return value.expr;
}

void Lowering::check_assertion(const Statement& assertion) {
  if (is_constant(integer_constant(*assertion.value, "a static assertion"), 0)) {
    throw SourceError(assertion.position, cat("static assertion failed: ", assertion.text));
  }
}

}  // namespace pp::compiler::frontend
