// Local arrays and structs: making, initialising and copying them.
#include "frontend/lowering.hpp"
#include "ir/build.hpp"

namespace pp::compiler::frontend {
namespace {

// Up to this many scalars of an array are written out, so that it can dissolve into variables.
constexpr int64_t kMostUnrolled = 16;

// The same bytes as an array of scalars, where that loses nothing or members would.
Value flattened(const Value& object, const Position& position) {
  const CType& type = object.type;
  const bool is_union = type.record && type.record->is_union;
  if (type.record && !is_union) {
    return object;
  }
  const Type word =
      is_union && type.record->common != Type::Void ? type.record->common : type.scalar;
  return {array_of(CType::of(word), byte_size(type, position) / size_of(word)),
          rescaled(object.expr, word)};
}

Value element_of(const Value& array, const Expr& index, const Position& position) {
  return dereferenced(binary_operation("+", decayed(array), scalar_value(index), position),
                      position);
}

}  // namespace

Value Lowering::new_object(const std::string& name, const CType& type, const Position& position) {
  const Expr length = scalar_count(type, position);
  const Variable pointer = make_typed_pointer(name, type, position);
  local_objects_.insert(pointer);
  unchanging_.insert(pointer);
  emit(declare_array(pointer, length, position));
  return variable_value(pointer, type);
}

// The same object, at an index that no store changes.
Value Lowering::pinned(const Value& object, const Position& position) {
  const Expr& index = object.expr->operands[0];
  if (is_small(index) && !has_load(index)) {
    return object;
  }
  return {object.type, with_operands(object.expr, {temporary(scalar_value(index), position).expr}),
          object.is_lvalue};
}

// Goes through two objects of one type in step. Padding is left out.
void Lowering::for_each_scalar(const Value& first, const Value& second, const Position& position,
                               const PairAction& action) {
  const NestingGuard guard = nest(position);
  if (!first.type.is_aggregate()) {
    action(first, second);
    return;
  }
  const Value left = flattened(first, position);
  const Value right = flattened(second, position);
  if (left.type.is_record()) {
    for (const Field& field : left.type.record->fields) {
      for_each_scalar(object_at(left.expr, field.offset, field.type, position),
                      object_at(right.expr, field.offset, field.type, position), position, action);
    }
    return;
  }
  const auto visit = [&](const Expr& index) {
    for_each_scalar(element_of(left, index, position), element_of(right, index, position), position,
                    action);
  };
  if (scalar_count(left.type, position)->value.i <= kMostUnrolled) {
    for (int64_t i = 0; i < left.type.length->value.i; i++) {
      visit(integer(i));
    }
    return;
  }
  const Variable counter = make_variable("element", Type::I64, position);
  emit(for_count(counter, left.type.length, collect([&] { visit(read(counter)); }), position));
}

void Lowering::copy_object(const Value& target, const Value& source, const Position& position) {
  const Value from = pinned(source, position);
  for_each_scalar(pinned(target, position), from, position,
                  [&](const Value& to, const Value& value) { write(to, folded(value), position); });
}

Initializer Lowering::read_initializer(const CType& type, const Node& node) {
  // In a list, the stores follow the effects of all items.
  const bool saves_items = node.kind == NodeKind::Braces && (node.has_assignment || node.has_call);
  const InitializerScope scope{
      .evaluate =
          [&](const Node& item) {
            const Value value = value_of(item);
            return saves_items ? temporary(value, item.position) : value;
          },
      .convert = [&](const Value& value, const CType& to,
                     const Position& position) { return convert(value, to, position); },
      .index =
          [&](const Node& index) {
            return integer_constant(index, "an index in an initialiser")->value.i;
          }};
  Initializer initializer;
  Block effects = collect([&] { initializer = arrange_initializer(type, node, scope); });
  initializer.effects = std::move(effects);
  return initializer;
}

void Lowering::initialize(const Value& object, Initializer initializer, const Position& position) {
  append(block_, std::move(initializer.effects));
  if (!object.type.is_aggregate()) {
    write(object, initializer.parts[0].value, position);
    return;
  }
  const auto clear = [&](const Value& part) {
    for_each_scalar(part, part, position, [&](const Value& to, const Value&) {
      write(to, scalar_value(integer(0, to.type.scalar)), position);
    });
  };
  if (initializer.leaves_gaps) {
    clear(object);
  }
  for (const auto& [offset, value, where] : initializer.parts) {
    const Value part = object_at(object.expr, offset, value.type, where);
    if (!value.expr) {
      clear(part);
    } else {
      write(part, value, where);
    }
  }
}

Value Lowering::lower_compound_literal(const Node& node) {
  const CType type = resolve(*node.type);
  Initializer initializer = read_initializer(type, *node.operands[0]);
  if (type.is_pointer() || type.is_void()) {
    append(block_, std::move(initializer.effects));
    return initializer.parts[0].value;
  }
  Value object = new_object("literal", initializer.type, node.position);
  initialize(object, std::move(initializer), node.position);
  return object;
}

}  // namespace pp::compiler::frontend
