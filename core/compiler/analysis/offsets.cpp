#include "analysis/offsets.hpp"

#include "ir/build.hpp"

namespace pp::compiler {
namespace {

// A misaligned pointer has no index, so it is given one that no array has.
Expr rescaled(const Expr& index, Type from, Type to) {
  if (size_of(from) >= size_of(to)) {
    return index * (size_of(from) / size_of(to));
  }
  const int64_t ratio = size_of(to) / size_of(from);
  return select(equal(index % ratio, integer(0)), index / ratio, integer(-kFarApart));
}

}  // namespace

const Variable& Offsets::add(const Variable& pointer, const Variable& root) {
  const Place place{root, make_variable(pointer->name, Type::I64, pointer->position)};
  return places_.emplace(pointer, place).first->second.offset;
}

Expr Offsets::index_in_root(const Variable& pointer, Type type, const Expr& index) const {
  return rescaled(read(variable(pointer)), pointer->type, type) + index;
}

Expr Offsets::restate(const Expr& node) const {
  if ((node->op != Op::Load && node->op != Op::Address) || !contains(node->variable)) {
    return node;
  }
  auto copy = std::make_shared<ExprNode>(*node);
  copy->variable = places_.at(node->variable).root;
  copy->operands = {index_in_root(node->variable, node->type, node->operands[0])};
  return copy;
}

void Offsets::restate(Stmt& stmt) const {
  if (!contains(stmt.variable)) {
    return;
  }
  if (accesses_memory(stmt)) {
    stmt.index = index_in_root(stmt.variable, accessed_type(stmt), stmt.index);
    stmt.variable = places_.at(stmt.variable).root;
  } else {
    stmt.value = rescaled(stmt.value->operands[0], stmt.value->type, stmt.variable->type);
    stmt.variable = variable(stmt.variable);
  }
}

Type common_unit(const Expr& node) {
  const Type left = node->operands[0]->type;
  const Type right = node->operands[1]->type;
  return size_of(left) <= size_of(right) ? left : right;
}

Expr relate_addresses(const Expr& node, const Expr& between) {
  const auto index = [&](const Expr& side) {
    return rescaled(side->operands[0], side->type, common_unit(node));
  };
  const Expr distance = between + index(node->operands[0]) - index(node->operands[1]);
  return node->op == Op::Distance ? distance : binary(node->op, distance, integer(0));
}

}  // namespace pp::compiler
