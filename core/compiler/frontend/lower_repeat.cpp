// `MAX(m, f(x))` and `if (f(x) > m) m = f(x)` write one call twice. If it has no effects, it is
// inlined once, which is quicker and shows analysis that both are the same value.
#include <algorithm>

#include "frontend/lowering.hpp"

namespace pp::compiler::frontend {
namespace {

bool written_alike(const TypeSyntax* left, const TypeSyntax* right) {
  if (left == nullptr || right == nullptr) {
    return left == right;
  }
  const auto key = [](const TypeSyntax& type) {
    return std::tie(type.form, type.scalar, type.is_plain_char, type.name, type.operand,
                    type.record);
  };
  return key(*left) == key(*right) && left->members.empty() && right->members.empty() &&
         written_alike(left->inner, right->inner);
}

bool written_alike(const Node* left, const Node* right) {
  return left->kind == right->kind && left->text == right->text &&
         written_alike(left->type, right->type) &&
         std::ranges::equal(left->operands, right->operands,
                            [](const Node* a, const Node* b) { return written_alike(a, b); });
}

}  // namespace

const Node* first_assigned_value(const Statement& statement) {
  if (statement.kind == StatementKind::Compound && !statement.children.empty()) {
    return first_assigned_value(*statement.children[0]);
  }
  const Node* node = statement.kind == StatementKind::Expression ? statement.value : nullptr;
  const bool is_plain = node != nullptr && node->kind == NodeKind::Assign && node->text == "=" &&
                        !node->operands[0]->has_call && !node->operands[0]->has_assignment;
  return is_plain ? node->operands[1] : nullptr;
}

bool Lowering::only_computes(const Block& block) const {
  VariableSet declared;
  bool has_effect = false;
  for_each_stmt(block, [&](const Stmt& stmt) {
    if (stmt.kind == StmtKind::Declare) {
      declared.insert(stmt.variable);
    } else if (writes_memory(stmt) || is_request(stmt) || stmt.kind == StmtKind::Atomic) {
      has_effect = has_effect || is_request(stmt) || !declared.contains(stmt.variable);
    } else {
      has_effect = has_effect || exposed_.contains(stmt.variable);
    }
  });
  return !has_effect;
}

Expr Lowering::condition_before(const Node& test, const std::vector<const Node*>& next) {
  for (const Node* node : next) {
    repeats_.erase(node);  // from when this function was last inlined
  }
  if (test.kind != NodeKind::Binary || !is_among(test.text, "< <= > >=") || !test.has_call ||
      test.has_assignment) {
    return condition_of(test);
  }
  const NestingGuard guard = nest(test.position);
  Value sides[2];
  Block effects = collect([&] {
    sides[0] = value_of(*test.operands[0]);
    sides[1] = value_after(*test.operands[1], sides[0]);
  });
  if (!effects.empty() && only_computes(effects)) {
    for (const Node* node : next) {
      for (const size_t side : {0, 1}) {
        if (node != nullptr && node->has_call && sides[side].type.is_arithmetic() &&
            written_alike(node, test.operands[side])) {
          repeats_[node] = sides[side];
        }
      }
    }
  }
  append(block_, std::move(effects));
  return truth(binary_operation(test.text, sides[0], sides[1], test.position), test.position);
}

}  // namespace pp::compiler::frontend
