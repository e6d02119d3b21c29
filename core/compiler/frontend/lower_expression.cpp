// Expressions become pure trees; their side effects are emitted as statements, in order.
#include "frontend/literal.hpp"
#include "frontend/lowering.hpp"
#include "ir/build.hpp"

namespace pp::compiler::frontend {
namespace {

bool is_assignment(const Node& node) {
  return node.kind == NodeKind::Assign || node.kind == NodeKind::Prefix ||
         node.kind == NodeKind::Postfix;
}

bool is_void_cast_of_name(const Node& node) {
  return node.kind == NodeKind::Cast && node.type->form == TypeForm::Basic &&
         node.type->scalar == Type::Void && node.operands[0]->kind == NodeKind::Name;
}

// The type of `c ? first : second`.
CType merged_type(const Value& first, const Value& second) {
  if (first.type.is_void() || second.type.is_void()) {
    return {};
  }
  if (first.type.is_arithmetic() && second.type.is_arithmetic()) {
    return CType::of(common_type(first.type.scalar, second.type.scalar));
  }
  if (!first.type.is_pointer() || !second.type.is_pointer()) {
    return second.type.is_pointer() ? second.type : first.type;
  }
  const bool first_decides =
      !second.expr->variable || (first.expr->variable && !second.type.element->is_void());
  return first_decides ? first.type : second.type;
}

}  // namespace

Value Lowering::evaluate(const Node& node) {
  const NestingGuard guard = nest(node.position);
  if (const auto repeat = repeats_.find(&node); repeat != repeats_.end()) {
    return repeat->second;
  }
  switch (node.kind) {
  case NodeKind::Number:
    return scalar_value(number_literal(node.text, node.position));
  case NodeKind::Character:
    return scalar_value(character_literal(node.text, node.position));
  case NodeKind::Name: {
    const Value& value = look_up(node.text, node.position).value;
    if (!value.expr) {
      throw SourceError(node.position,
                        cat('\'', node.text, "' is a type, not a value; name a variable"));
    }
    const bool is_element = value.is_lvalue && value.expr->op == Op::Load;
    return is_element
               ? object_at(address(value.expr->variable, integer(0)), 0, value.type, node.position)
               : value;
  }
  case NodeKind::Unary:
    return unary_operation(node.text, value_of(*node.operands[0]), node.position);
  case NodeKind::Deref:
    return dereferenced(value_of(*node.operands[0]), node.position);
  case NodeKind::AddressOf:
    return lower_address(node);
  case NodeKind::Prefix:
  case NodeKind::Postfix:
  case NodeKind::Assign:
    return lower_assignment(node, true);
  case NodeKind::Binary:
    return lower_chain(node);
  case NodeKind::Conditional:
    return lower_conditional(node);
  case NodeKind::Cast: {
    const CType type = resolve(*node.type);
    return convert(value_of(*node.operands[0]), type, node.position, true);
  }
  case NodeKind::Sizeof:
  case NodeKind::Alignof:
    return lower_size_query(node);
  case NodeKind::Call:
    return lower_call(node);
  case NodeKind::Index:
    return lower_index(node);
  case NodeKind::String:
    return lower_string(node);
  case NodeKind::Member:
    return member_of(evaluate(*node.operands[0]), node.text, node.position);
  case NodeKind::Offsetof:
    return lower_offsetof(node);
  case NodeKind::CompoundLiteral:
    return lower_compound_literal(node);
  case NodeKind::Unsupported:
    throw SourceError(*node.error);
  case NodeKind::Braces:
  case NodeKind::Designated:
  case NodeKind::Designator:
    break;
  }
  throw InternalError("an initialiser list outside an initialiser");
}

Value Lowering::convert(const Value& value, const CType& type, const Position& position,
                        bool is_explicit) {
  const bool needs_variable =
      type.is_pointer() && value.type.is_pointer() && !rescaled(value.expr, type.unit());
  return converted(needs_variable ? pinned_pointer(value, position) : value, type, position,
                   is_explicit);
}

// The same pointer, with an index of zero.
Value Lowering::pinned_pointer(const Value& pointer, const Position& position) {
  const Variable variable = new_variable("t", pointer.type, position);
  unchanging_.insert(variable);
  emit(assign(variable, pointer.expr, position));
  return decayed(variable_value(variable, pointer.type));
}

// Lowers an expression for its effects alone, which needs no temporaries.
void Lowering::discard(const Node& node) {
  std::vector<const Node*> pending = {&node};
  while (!pending.empty()) {
    const Node& next = *pending.back();
    pending.pop_back();
    if (next.kind == NodeKind::Binary && next.text == ",") {
      pending.insert(pending.end(), {next.operands[1], next.operands[0]});
    } else if (is_assignment(next)) {
      lower_assignment(next, false);
    } else if (is_void_cast_of_name(next) && find_local(next.operands[0]->text) != nullptr) {
      continue;  // It says that a variable is unused, whatever its type.
    } else {
      evaluate(next);
    }
  }
}

// Goes along a + b + c without recursion, since such chains can be long.
Value Lowering::lower_chain(const Node& node) {
  if (node.text == ",") {
    discard(*node.operands[0]);
    return value_of(*node.operands[1]);
  }
  std::vector<const Node*> links;
  const Node* first = &node;
  for (; first->kind == NodeKind::Binary && first->text != ","; first = first->operands[0]) {
    links.push_back(first);
  }
  Value value = value_of(*first);
  for (auto link = links.rbegin(); link != links.rend(); ++link) {
    const bool is_logical = is_among((*link)->text, "&& ||");
    value = is_logical ? lower_logical(**link, value) : lower_binary(**link, value);
  }
  return value;
}

// Saves an earlier operand first, if this one's effects could change it.
Value Lowering::value_after(const Node& node, Value& earlier) {
  Value value;
  Block effects = collect([&] { value = value_of(node); });
  if (may_change(effects, earlier)) {
    earlier = temporary(earlier, node.position);
  }
  append(block_, std::move(effects));
  return value;
}

Value Lowering::lower_binary(const Node& node, Value left) {
  const Value right = value_after(*node.operands[1], left);
  return binary_operation(node.text, left, right, node.position);
}

Value Lowering::lower_logical(const Node& node, const Value& left) {
  const Op op = node.text == "&&" ? Op::And : Op::Or;
  const Expr first = truth(left, node.position);
  if (is_constant(first, op == Op::And ? 0 : 1)) {
    return scalar_value(cast(Type::I32, first));  // The rest is unreachable, and so not checked.
  }
  Expr second;
  Block effects = collect([&] { second = condition_of(*node.operands[1]); });
  if (effects.empty()) {
    return scalar_value(cast(Type::I32, binary(op, first, second)));
  }
  const Variable result = make_variable("t", Type::Bool, node.position);
  emit(assign(result, first, node.position));
  effects.push_back(assign(result, second, node.position));
  emit(if_then(op == Op::And ? read(result) : unary(Op::Not, read(result)), std::move(effects), {},
               node.position));
  return scalar_value(cast(Type::I32, read(result)));
}

// Only the type of an unreachable one matters, as in `argc > 1 ? atoi(argv[1]) : 100`.
Value Lowering::lower_arm(const Node& node, bool is_reachable) {
  constexpr std::pair<std::string_view, Type> kReaders[] = {
      {"atoi", Type::I32},
      {"atol atoll strtol strtoll", Type::I64},
      {"strtoul strtoull", Type::U64},
      {"strtof", Type::F32},
      {"atof strtod", Type::F64}};
  if (!is_reachable && node.kind == NodeKind::Call) {
    const std::string& name = node.operands[0]->text;
    for (const auto& [names, type] : kReaders) {
      if (is_among(name, names) && linker_.function(frame().unit, name) == nullptr) {
        return scalar_value(integer(0, type));
      }
    }
  }
  return value_of(node);
}

Value Lowering::lower_conditional(const Node& node) {
  const Expr condition = condition_before(*node.operands[0], {node.operands[1], node.operands[2]});
  Value first;
  Value second;
  Block first_effects =
      collect([&] { first = lower_arm(*node.operands[1], !is_constant(condition, 0)); });
  Block second_effects =
      collect([&] { second = lower_arm(*node.operands[2], !is_constant(condition, 1)); });
  const CType type = merged_type(first, second);
  append(first_effects, collect([&] { first = convert(first, type, node.position); }));
  append(second_effects, collect([&] { second = convert(second, type, node.position); }));
  if (is_constant(condition)) {
    const bool holds = is_constant(condition, 1);
    append(block_, std::move(holds ? first_effects : second_effects));
    return holds ? first : second;
  }
  if (type.is_arithmetic() && first_effects.empty() && second_effects.empty()) {
    return {type, select(condition, first.expr, second.expr)};
  }
  Value result;
  if (!type.is_void()) {
    result = type.is_record() ? new_object("t", type, node.position)
                              : variable_value(new_variable("t", type, node.position), type);
    append(first_effects, collect([&] { write(result, first, node.position); }));
    append(second_effects, collect([&] { write(result, second, node.position); }));
  }
  emit(if_then(condition, std::move(first_effects), std::move(second_effects), node.position));
  return decayed(result);
}

Value Lowering::lower_index(const Node& node) {
  const Node& array = *node.operands[0];
  const Symbol* named =
      array.kind == NodeKind::Name ? &find_symbol(array.text, array.position) : nullptr;
  const int64_t text_width = named != nullptr ? named->text_width : 0;
  Value base = text_width > 0 ? named->value : value_of(array);
  Value index = value_after(*node.operands[1], base);
  if (index.type.is_pointer()) {
    std::swap(base, index);
  }
  if (base.type.is_pointer() && !index.type.is_integral()) {
    throw SourceError(
        node.operands[1]->position,
        cat("an index must be an integer, not '", describe(index.type), "'; cast it to 'long'"));
  }
  if (text_width > 0) {
    return binary_operation("+", base, scalar_value(cast(Type::I64, index.expr) * text_width),
                            node.position);
  }
  const bool is_valid = base.type.is_pointer();
  return dereferenced(is_valid ? binary_operation("+", base, index, node.position) : base,
                      node.position);
}

Value Lowering::lower_address(const Node& node) {
  const Node& operand = *node.operands[0];
  if (operand.kind == NodeKind::Deref) {
    const Value pointer = value_of(*operand.operands[0]);
    return pointer.type.is_pointer() ? pointer : dereferenced(pointer, operand.position);
  }
  const Value place = evaluate(operand);
  if (!place.is_lvalue && !(place.type.is_array() && place.expr)) {
    throw SourceError(node.position, "this value has no address; put it in a variable first");
  }
  const ExprNode& where = *place.expr;
  return {pointer_to(place.type),
          address_as(where.type, where.variable,
                     where.op == Op::Read ? integer(0) : where.operands[0])};
}

Value Lowering::lower_size_query(const Node& node) {
  const CType type = resolve(*node.type);
  const Expr size = byte_size(type, node.position);
  return scalar_value(
      cast(Type::U64, node.kind == NodeKind::Sizeof ? size : integer(alignment_of(type))));
}

Value Lowering::target_of(const Node& node) {
  const Node& written = *node.operands[0];
  Value target = evaluate(written);
  if (target.type.is_const || !target.is_lvalue) {
    const std::string what =
        written.kind == NodeKind::Name ? cat('\'', written.text, '\'') : "this";
    throw SourceError(node.position,
                      cat("cannot assign to ", what,
                          target.type.is_const ? ", which is const; assign to a copy"
                          : target.type.is_array()
                              ? ", which is an array; assign its elements"
                              : ", which is no variable or element; to compare, write '=='"));
  }
  return target;
}

// What an assignment or an increment stores.
Value Lowering::assigned_value(const Node& node, const Value& target) {
  const bool is_increment = node.kind != NodeKind::Assign;
  Value value = is_increment ? scalar_value(integer(1, Type::I32)) : value_of(*node.operands[1]);
  if (node.text != "=") {
    const std::string op = node.text.substr(0, node.text.size() - 1);
    value = binary_operation(op, decayed(target), value, node.position);
  }
  return convert(value, target.type, node.position);
}

void Lowering::write(const Value& target, const Value& value, const Position& position) {
  if (target.type.is_record()) {
    copy_object(target, value, position);
    return;
  }
  const ExprNode& place = *target.expr;
  emit(place.op == Op::Load ? store(place.variable, place.operands[0], value.expr, place.position)
                            : assign(place.variable, value.expr, position));
}

Value Lowering::lower_assignment(const Node& node, bool is_used) {
  const Value target = target_of(node);
  if (target.type.is_record()) {
    const Value source = assigned_value(node, target);
    const Value place = pinned(target, node.position);
    write(place, source, node.operands[0]->position);
    return decayed(place);
  }
  if (is_used && node.kind == NodeKind::Postfix) {
    Value before = temporary(target, node.position);
    write(target, assigned_value(node, target), node.position);
    return before;
  }
  Value value = assigned_value(node, target);
  const bool is_saved = target.expr->op == Op::Load || exposed_.contains(target.expr->variable);
  if (is_used && is_saved) {
    value = temporary(value, node.position);
  }
  write(target, value, node.operands[0]->position);
  return is_saved || is_constant(value.expr) ? value : decayed(target);
}

}  // namespace pp::compiler::frontend
