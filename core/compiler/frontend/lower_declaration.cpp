// Names, local variables and constants.
#include "frontend/lowering.hpp"

namespace pp::compiler::frontend {
namespace {

// A smaller table is stored element by element, so that it can dissolve into constants.
constexpr size_t kSmallestSharedTable = 33;

std::string undeclared(const std::string& name) {
  return cat('\'', name, "' is not declared; declare it, or define it with -D");
}

bool is_all_constant(const Initializer& initializer) {
  return initializer.effects.empty() &&
         std::ranges::all_of(initializer.parts, [](const Initializer::Part& part) {
           return !part.value.expr || is_constant(part.value.expr);
         });
}

}  // namespace

const Lowering::Symbol* Lowering::find_local(const std::string& name) {
  for (auto scope = frame().scopes.rbegin(); scope != frame().scopes.rend(); ++scope) {
    if (const auto found = scope->find(name); found != scope->end()) {
      return &found->second;
    }
  }
  return nullptr;
}

const Lowering::Symbol& Lowering::look_up(const std::string& name, const Position& position) {
  const Symbol& symbol = find_symbol(name, position);
  if (symbol.refusal) {
    throw SourceError(*symbol.refusal);
  }
  return symbol;
}

const Lowering::Symbol& Lowering::find_symbol(const std::string& name, const Position& position) {
  if (const Symbol* local = find_local(name)) {
    if (local->has_failed) {
      throw Consequence(position, undeclared(name));
    }
    return *local;
  }
  Scope& file_scope = file_scopes_[frame().unit];
  if (const auto known = file_scope.find(name); known != file_scope.end()) {
    return known->second;
  }
  const auto declared = top_level().declarations.find(name);
  const bool is_declared = declared != top_level().declarations.end();
  if (top_level().functions.contains(name) ||
      (is_declared && declared->second.storage != Storage::Typedef &&
       declared->second.storage != Storage::Enumerator && !is_variable(declared->second))) {
    throw SourceError(position, cat("a function pointer to '", name,
                                    "' is not supported; call the function by its name"));
  }
  if (!is_declared) {
    frame().scopes.front()[name].has_failed = true;
    if (frame().function != nullptr && frame().function->doubtful_names.contains(name)) {
      throw Consequence(position, undeclared(name));
    }
    throw SourceError(position, undeclared(name));
  }
  Symbol symbol = at_file_scope(
      frame().unit, [&] { return resolve_file_scope_name(declared->second, position); });
  return file_scope[name] = std::move(symbol);
}

void Lowering::define(const Declaration& declaration, Symbol symbol) {
  if (declaration.name.empty()) {
    throw SourceError(declaration.position, "the parameter has no name; give it one");
  }
  const bool may_repeat = symbol.is_type || declaration.storage == Storage::Extern;
  const auto [known, is_new] = frame().scopes.back().emplace(declaration.name, symbol);
  if (known->second.has_failed) {
    known->second = std::move(symbol);
  } else if (!is_new && !(may_repeat && known->second.is_type == symbol.is_type)) {
    throw SourceError(declaration.position,
                      cat('\'', declaration.name, "' is declared twice; rename one"));
  }
}

// Gives its place, which holds nothing yet.
Value Lowering::define_variable(const Declaration& declaration, const CType& type) {
  const std::string& name = declaration.name;
  if (type.is_aggregate() || lessons_.in_memory.contains(&declaration)) {
    Value object = new_object(name, type, declaration.position);
    define(declaration, {object});
    return object;
  }
  const Variable variable = new_variable(name, type, declaration.position);
  define(declaration, {variable_value(variable, type)});
  if (frame().function->addressed_names.contains(name)) {
    exposed_[variable] = &declaration;
  } else if (!frame().function->assigned_names.contains(name)) {
    unchanging_.insert(variable);
  }
  return variable_value(variable, type);
}

void Lowering::declare(const Declaration& declaration) {
  if (declaration.storage == Storage::Enumerator) {
    define(declaration, {enumerator_value(declaration)});
  } else if (declaration.name.empty()) {
    records_.erase(declaration.type->record);  // Its lengths may differ from call to call.
    resolve(*declaration.type);
  } else if (declaration.storage == Storage::Typedef) {
    define(declaration, {.value = {resolve_typedef(declaration)}, .is_type = true});
  } else if (!is_variable(declaration)) {
    return;
  } else if (std::optional<Symbol> unsupported = unsupported_variable(declaration)) {
    define(declaration, std::move(*unsupported));
  } else if (declaration.storage == Storage::Extern) {
    define(declaration, {linked_variable(declaration)});
  } else if (declaration.storage == Storage::Static) {
    define(declaration, {static_local(declaration)});
  } else {
    declare_variable(declaration);
  }
}

// Nothing if we support its type, or if declaring it has an effect that cannot be left out.
std::optional<Lowering::Symbol> Lowering::unsupported_variable(const Declaration& declaration) {
  const auto has_effect = [](const Node* node) {
    return node != nullptr && (node->has_call || node->has_assignment);
  };
  const TypeSyntax* inner = declaration.type;
  while (inner != nullptr && !has_effect(inner->operand)) {
    inner = inner->inner;
  }
  if (inner != nullptr || has_effect(declaration.initializer)) {
    return std::nullopt;
  }
  const size_t frames = frames_.size();
  Block outer = std::exchange(block_, {});
  std::optional<Symbol> symbol;
  try {
    if (resolve(*declaration.type).points_to_pointer()) {
      refuse_pointer_to_pointers(declaration.position);
    }
  } catch (const Consequence&) {
    throw;
  } catch (const SourceError& error) {
    frames_.resize(frames);
    symbol = {.refusal = std::make_shared<const SourceError>(error)};
    add_texts(declaration, *symbol);
  }
  block_ = std::move(outer);
  return symbol;
}

void Lowering::declare_variable(const Declaration& declaration) {
  const Position& position = declaration.position;
  const CType type = resolve(*declaration.type);
  if (declaration.initializer == nullptr) {
    const Value place = define_variable(declaration, type);
    if (!local_objects_.contains(place.expr->variable)) {
      emit(begin_lifetime(place.expr->variable, position));
    }
    return;
  }
  // The initialiser may mention the variable, unless it is what gives the size.
  Value place;
  Block creation;
  if (!type.is_array() || type.length) {
    creation = collect([&] { place = define_variable(declaration, type); });
  }
  Initializer initializer = read_initializer(type, *declaration.initializer);
  if (!place.expr) {
    creation = collect([&] { place = define_variable(declaration, initializer.type); });
  }
  Value& meaning = frame().scopes.back()[declaration.name].value;
  const bool is_fixed = type.is_const && !type.is_pointer() && is_all_constant(initializer);
  if (is_fixed && type.is_arithmetic() &&
      !frame().function->addressed_names.contains(declaration.name)) {
    meaning = initializer.parts[0].value;
  } else if (is_fixed && initializer.parts.size() >= kSmallestSharedTable) {
    meaning = constant_table(declaration.name, position, initializer);
  } else {
    append(block_, std::move(creation));
    initialize(place, std::move(initializer), position);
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
                                               "', is not supported; use a 'const long'"));
  }
  const int64_t value = first + enumerator.increment;
  return scalar_value(integer(value, value > INT32_MAX ? Type::U32 : Type::I32));
}

Expr Lowering::integer_constant(const Node& node, std::string_view what) {
  Value value;
  const Block effects = collect([&] { value = value_of(node); });
  if (!effects.empty() || !value.type.is_integral() || !is_constant(value.expr)) {
    throw SourceError(
        node.position,
        cat(what, " must be an integer constant; use a number, a macro or an enumerator"));
  }
  return value.expr;
}

void Lowering::check_assertion(const Statement& assertion) {
  if (is_constant(integer_constant(*assertion.value, "a static assertion"), 0)) {
    throw SourceError(assertion.position, cat("static assertion failed: ", assertion.text));
  }
}

}  // namespace pp::compiler::frontend
