// Expressions become pure trees; their side effects are emitted as statements, in order.
#include "frontend/literal.hpp"
#include "frontend/lowering.hpp"

namespace pp::compiler::frontend {
namespace {

bool stores_anything(const Block& block) {
  return std::ranges::any_of(block, [](const Stmt& stmt) { return any_stmt(stmt, writes_memory); });
}

bool is_assignment(const Node& node) {
  return node.kind == NodeKind::Assign || node.kind == NodeKind::Prefix ||
         node.kind == NodeKind::Postfix;
}

// The type of `c ? first : second`.
CType merged_type(const Value& first, const Value& second) {
  if (first.type.is_void() || second.type.is_void()) {
    return {};
  }
  if (first.type.is_arithmetic() && second.type.is_arithmetic()) {
    return CType::of(common_type(first.type.scalar, second.type.scalar));
  }
  const bool first_decides =
      !second.type.is_pointer() || (first.type.is_pointer() && first.type.scalar != Type::Void);
  return first_decides ? first.type : second.type;
}

}  // namespace

Value Lowering::evaluate(const Node& node) {
  const NestingGuard guard = nest(node.position);
  switch (node.kind) {
  case NodeKind::Number:
    return scalar_value(number_literal(node.text, node.position));
  case NodeKind::Character:
    return scalar_value(character_literal(node.text, node.position));
  case NodeKind::Name:
    return look_up(node.text, node.position).value;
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
    return converted(value_of(*node.operands[0]), type, node.position, true);
  }
  case NodeKind::Sizeof:
  case NodeKind::Alignof:
    return lower_size_query(node);
  case NodeKind::Call:
    return lower_call(node);
  case NodeKind::Index:
    return lower_index(node);
  case NodeKind::String:
    throw SourceError(node.position, "a string is not supported; pass its bytes as an array");
  case NodeKind::Unsupported:
    break;
  }
  throw SourceError(node.position, node.text);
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

Value Lowering::lower_binary(const Node& node, Value left) {
  Value right;
  Block effects = collect([&] { right = value_of(*node.operands[1]); });
  if (stores_anything(effects) && left.expr && has_load(left.expr)) {
    left = temporary(left, node.position);
  }
  append(block_, std::move(effects));
  return binary_operation(node.text, left, right, node.position);
}

Value Lowering::lower_logical(const Node& node, const Value& left) {
  const Op op = node.text == "&&" ? Op::And : Op::Or;
  const Expr first = truth(left, node.position);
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

Value Lowering::lower_conditional(const Node& node) {
  const Expr condition = condition_of(*node.operands[0]);
  Value first;
  Value second;
  Block first_effects = collect([&] { first = value_of(*node.operands[1]); });
  Block second_effects = collect([&] { second = value_of(*node.operands[2]); });
  const CType type = merged_type(first, second);
  first = converted(first, type, node.position);
  second = converted(second, type, node.position);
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
    const Variable variable = new_variable("t", type, node.position);
    first_effects.push_back(assign(variable, first.expr, node.position));
    second_effects.push_back(assign(variable, second.expr, node.position));
    result = decayed(variable_value(variable, type));
  }
  emit(if_then(condition, std::move(first_effects), std::move(second_effects), node.position));
  return result;
}

Value Lowering::lower_index(const Node& node) {
  Value base = value_of(*node.operands[0]);
  Value index = value_of(*node.operands[1]);
  if (index.type.is_pointer()) {
    std::swap(base, index);
  }
  if (base.type.is_pointer() && !index.type.is_integral()) {
    throw SourceError(node.operands[1]->position,
                      cat("an index must be an integer, not '", describe(index.type), '\''));
  }
  const bool is_valid = base.type.is_pointer();
  return dereferenced(is_valid ? binary_operation("+", base, index, node.position) : base,
                      node.position);
}

Value Lowering::lower_address(const Node& node) {
  const Node& operand = *node.operands[0];
  const Value place = evaluate(operand);
  if (place.type.is_array()) {
    return {pointer_to(place.type), place.expr};
  }
  if (place.is_lvalue && place.expr->op == Op::Load && operand.kind != NodeKind::Name) {
    return {pointer_to(place.type), address(place.expr->variable, place.expr->operands[0])};
  }
  throw SourceError(node.position,
                    operand.kind != NodeKind::Name
                        ? "this value has no address"
                        : cat("taking the address of the variable '", operand.text,
                              "' is not supported; pass it by value and return the result"));
}

Value Lowering::lower_size_query(const Node& node) {
  const CType type = resolve(*node.type);
  if (type.is_void()) {
    throw SourceError(node.position, "'void' has no size");
  }
  const Expr size = integer(type.is_pointer() ? int64_t{sizeof(void*)} : size_of(type.scalar));
  const Expr count = node.kind == NodeKind::Sizeof ? scalar_count(type, node.position) : integer(1);
  return scalar_value(cast(Type::U64, binary(Op::Multiply, count, size)));
}

Value Lowering::target_of(const Node& node) {
  const Node& written = *node.operands[0];
  Value target = evaluate(written);
  if (target.type.is_const || !target.is_lvalue) {
    const std::string what =
        written.kind == NodeKind::Name ? cat('\'', written.text, '\'') : "this";
    throw SourceError(node.position, cat("cannot assign to ", what,
                                         target.type.is_const ? ", which is const" : ""));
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
  return converted(value, target.type, node.position);
}

void Lowering::write(const Value& target, const Value& value, const Position& position) {
  const ExprNode& place = *target.expr;
  emit(place.op == Op::Load ? store(place.variable, place.operands[0], value.expr, place.position)
                            : assign(place.variable, value.expr, position));
}

Value Lowering::lower_assignment(const Node& node, bool is_used) {
  const Value target = target_of(node);
  if (is_used && node.kind == NodeKind::Postfix) {
    Value before = temporary(target, node.position);
    write(target, assigned_value(node, target), node.position);
    return before;
  }
  Value value = assigned_value(node, target);
  const bool is_element = target.expr->op == Op::Load;
  if (is_used && is_element) {
    value = temporary(value, node.position);
  }
  write(target, value, node.operands[0]->position);
  return is_element || is_constant(value.expr) ? value : decayed(target);
}

}  // namespace pp::compiler::frontend
