// What belongs to the module: file-scope and static variables, tables and strings.
#include <limits>

#include "frontend/lowering.hpp"
#include "ir/arithmetic.hpp"

namespace pp::compiler::frontend {
namespace {

// No variable's key starts with these. The rest of the key is the content.
constexpr char kStringMark = '"';
constexpr char kTableMark = '{';

[[noreturn]] void refuse_initializer(const std::string& name, const Position& position) {
  throw SourceError(position, cat("the initial value of '", name,
                                  "' is not constant; assign it in a function instead"));
}

// Printable, and different for different bytes.
std::string spelled(std::string_view bytes) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::string text;
  for (const char byte : bytes) {
    text += kDigits[static_cast<uint8_t>(byte) / 16];
    text += kDigits[static_cast<uint8_t>(byte) % 16];
  }
  return text;
}

}  // namespace

Lowering::Symbol Lowering::resolve_file_scope_name(const Declaration& declaration,
                                                   const Position& use) {
  if (declaration.storage == Storage::Enumerator) {
    return {enumerator_value(declaration)};
  }
  if (declaration.storage == Storage::Typedef) {
    return {.value = {resolve_typedef(declaration)}, .is_type = true};
  }
  if (top_level().thread_private.contains(declaration.name)) {
    throw SourceError(use, cat("the 'threadprivate' variable '", declaration.name,
                               "' is not supported; declare it inside the loop"));
  }
  if (declaration.initializer != nullptr && declaration.type->form == TypeForm::Array) {
    if (std::optional<Symbol> unsupported = unsupported_variable(declaration)) {
      return std::move(*unsupported);
    }
  }
  return {linked_variable(declaration)};
}

Value Lowering::linked_variable(const Declaration& declared) {
  const Linked linked = linker_.variable(frame().unit, declared);
  const Declaration& definition = *linked.declaration;
  const std::string key = definition.storage == Storage::Static
                              ? cat(linked.unit, ':', definition.name)
                              : definition.name;
  Value value = at_file_scope(
      linked.unit, [&] { return module_variable(definition, key, linker_.name_of(linked)); });
  if (const CType type = resolve(*declared.type); !have_one_shape(type, value.type)) {
    throw SourceError(declared.position,
                      cat('\'', declared.name, "' is '", describe(type), "' here but '",
                          describe(value.type), "' at ", definition.position.text(),
                          "; declare it in one header that both files include"));
  }
  return value;
}

// Named "FUNCTION.NAME", with a number after that if the function has several.
Value Lowering::static_local(const Declaration& declaration) {
  const FunctionSyntax& function = *frame().function;
  const bool is_first = function.first_statics.at(declaration.name) == declaration.token;
  const std::string name = cat(linker_.name_of(function), '.', declaration.name,
                               is_first ? "" : cat('.', declaration.token));
  return module_variable(declaration, cat(function.unit, ':', name), name);
}

Value Lowering::module_variable(const Declaration& declaration, const std::string& key,
                                const std::string& name) {
  if (const auto known = module_variables_.find(key); known != module_variables_.end()) {
    return known->second.value;
  }
  const Position& position = declaration.position;
  const Node* given = declaration.initializer;
  Global global{.name = name,
                .key = key,
                .position = position,
                .is_defined = declaration.storage != Storage::Extern || given != nullptr};
  CType type;
  const Block effects = collect([&] { type = resolve(*declaration.type); });
  if (!effects.empty() || (!type.is_pointer() && (type.length || !type.is_array()) &&
                           !is_constant(byte_size(type, position)))) {
    throw SourceError(position, cat("the length of '", declaration.name,
                                    "' is not constant; use a macro, or a pointer and 'malloc'"));
  }
  if (given != nullptr) {
    const Initializer initializer = read_initializer(type, *given);
    type = initializer.type;
    if (!initializer.effects.empty() ||
        !(type.is_pointer() ? set_initial_target(global, initializer.parts[0].value)
                            : set_initial_bytes(global, initializer))) {
      refuse_initializer(declaration.name, position);
    }
  } else if (type.is_array() && !type.length && global.is_defined) {
    type.length = integer(1);  // as C says of a tentative definition
  }
  const bool is_in_memory = type.is_aggregate() || lessons_.in_memory.contains(&declaration);
  global.variable = is_in_memory ? make_typed_pointer(declaration.name, type, position)
                                 : new_variable(declaration.name, type, position);
  if (!is_in_memory) {
    exposed_[global.variable] = &declaration;
  }
  return add_module_variable(std::move(global), type);
}

Value Lowering::add_module_variable(Global global, const CType& type) {
  global.type = data_type_of(type);
  global.is_pointer = type.is_pointer();
  global.is_const = type.is_const;
  const Value value = variable_value(global.variable, type);
  const std::string key = global.key;
  const auto [entry, is_new] =
      module_variables_.emplace(key, ModuleVariable{std::move(global), value});
  const Global& added = entry->second.global;
  globals_[added.variable] = &added;
  if (added.is_in_memory()) {
    outer_objects_.insert(added.variable);
    unchanging_.insert(added.variable);
  }
  return entry->second.value;
}

// These two say whether the value is constant.
bool Lowering::set_initial_bytes(Global& global, const Initializer& initializer) {
  std::string& bytes = global.initial;
  for (const auto& [offset, value, position] : initializer.parts) {
    if (value.expr && !is_constant(value.expr)) {
      return false;
    }
    const int64_t size = byte_size(value.type, position)->value.i;
    if (!value.expr || value.expr->value.u == 0) {
      const int64_t known = std::ssize(bytes);
      std::fill(bytes.begin() + std::min(offset, known),
                bytes.begin() + std::min(offset + size, known), '\0');
      continue;
    }
    if (offset + size > kMaxInitialBytes) {
      throw SourceError(position, cat("an initialiser past the limit of ", kMaxInitialBytes >> 20,
                                      " MiB is not supported; assign it in a function instead"));
    }
    bytes.resize(std::max<size_t>(bytes.size(), offset + size));
    store_scalar(&bytes[offset], value.type.scalar, value.expr->value);
  }
  return true;
}

bool Lowering::set_initial_target(Global& global, const Value& pointer) {
  if (!pointer.expr->variable) {
    return true;
  }
  const Global* target = global_of(pointer.expr->variable);
  const Expr& index = pointer.expr->operands[0];
  if (target == nullptr || !is_constant(index) || (target->is_pointer && !target->is_const)) {
    return false;
  }
  global.target = target->is_pointer ? target->target : target->key;
  global.target_offset = target->target_offset + index->value.i * size_of(pointer.expr->type);
  return true;
}

// A const array of a function, which need not be filled at each call.
Value Lowering::constant_table(const std::string& name, const Position& position,
                               const Initializer& initializer) {
  Global global{.position = position,
                .variable = make_typed_pointer(name, initializer.type, position)};
  set_initial_bytes(global, initializer);
  global.key = cat(kTableMark, frame().unit, ':', position.line, describe(initializer.type),
                   spelled(global.initial));
  return add_module_variable(std::move(global), initializer.type);
}

Value Lowering::lower_string(const Node& node) {
  const CType letter{.scalar = std::numeric_limits<char>::is_signed ? Type::I8 : Type::U8,
                     .is_plain_char = true};
  const CType type = with_const(array_of(letter, integer(std::ssize(node.text) + 1)));
  return add_module_variable({.key = kStringMark + spelled(node.text),
                              .position = node.position,
                              .initial = node.text,
                              .variable = make_typed_pointer("string", type, node.position)},
                             type);
}

// An array of pointers that all start as strings, such as a benchmark's labels, may be indexed.
// Any other use is refused, so the pointers never change.
void Lowering::add_texts(const Declaration& declaration, Symbol& symbol) {
  const TypeSyntax& type = *declaration.type;
  const Node* list = declaration.initializer;
  if (type.form != TypeForm::Array || type.inner->form != TypeForm::Pointer ||
      !type.inner->inner->is_plain_char || list == nullptr || list->kind != NodeKind::Braces) {
    return;
  }
  size_t width = 0;
  for (const Node* item : list->operands) {
    if (item->kind != NodeKind::String) {
      return;
    }
    width = std::max(width, item->text.size() + 1);
  }
  if (width * list->operands.size() > kMaxInitialBytes) {
    return;
  }
  Node all{.kind = NodeKind::String, .position = list->position};
  for (const Node* item : list->operands) {
    all.text += item->text;
    all.text.append(width - item->text.size(), '\0');
  }
  symbol.value = {resolve(*type.inner), lower_string(all).expr};
  symbol.text_width = static_cast<int64_t>(width);
}

// The text at a pointer that is known to point into a constant, up to its first zero.
std::optional<std::string> Lowering::string_at(const Value& pointer) const {
  const Global* global = pointer.type.is_pointer() ? global_of(pointer.expr->variable) : nullptr;
  if (global == nullptr || !is_constant(pointer.expr->operands[0])) {
    return std::nullopt;
  }
  const int64_t offset =
      global->target_offset + pointer.expr->operands[0]->value.i * size_of(pointer.expr->type);
  if (global->is_const && !global->target.empty()) {
    global = &module_variables_.at(global->target).global;
  }
  if (!global->is_const || !global->is_defined || !global->is_in_memory() || offset < 0 ||
      offset > std::ssize(global->initial)) {
    return std::nullopt;
  }
  return std::string(global->initial.c_str() + offset);
}

const Global* Lowering::global_of(const Variable& variable) const {
  const auto found = globals_.find(variable);
  return found == globals_.end() ? nullptr : found->second;
}

// A constant in place of a const scalar, or of a known element of a const table.
Value Lowering::folded(Value value) const {
  const bool is_load = value.expr && value.expr->op == Op::Load;
  if (!value.is_lvalue || !value.type.is_arithmetic() ||
      (is_load && !is_constant(value.expr->operands[0]))) {
    return value;
  }
  const Global* global = global_of(value.expr->variable);
  if (global == nullptr || !global->is_const || !global->is_defined || global->is_pointer) {
    return value;
  }
  const Type type = value.type.scalar;
  const int64_t index = is_load ? value.expr->operands[0]->value.i : 0;
  const CType& whole = module_variables_.at(global->key).value.type;
  if (index < 0 || index >= byte_size(whole, global->position)->value.i / size_of(type)) {
    return value;
  }
  const size_t offset = std::min<size_t>(index * size_of(type), global->initial.size());
  std::string bytes = global->initial.substr(offset, sizeof(Scalar));
  bytes.resize(sizeof(Scalar));
  return {value.type, constant(type, load_scalar(bytes.data(), type))};
}

std::vector<Global> Lowering::globals_among(VariableSet variables) const {
  std::vector<Global> globals;
  for (const Variable& variable : variables) {
    if (const Global* global = global_of(variable)) {
      globals.push_back(*global);
    }
  }
  for (size_t i = 0, count = globals.size(); i < count; i++) {
    if (!globals[i].target.empty()) {
      const Global& target = module_variables_.at(globals[i].target).global;
      if (variables.insert(target.variable)) {
        globals.push_back(target);
      }
    }
  }
  return globals;
}

std::vector<Global> Lowering::lower_variable(const Linked& variable) {
  frame().unit = variable.unit;
  VariableSet one;
  one.insert(linked_variable(*variable.declaration).expr->variable);
  return globals_among(std::move(one));
}

}  // namespace pp::compiler::frontend
