#include "schedule/simd_order.hpp"

#include <algorithm>

#include "analysis/polynomial.hpp"

namespace pp::compiler {
namespace {

struct Touch {
  int array = 0;
  Polynomial index;
  bool is_store = false;
  bool is_strided = false;
  bool is_fickle = false;  // its index reads a variable that changes within an iteration
};

VariableSet find_reassigned(const Block& body) {
  VariableSet assigned;
  VariableSet reassigned;
  for_each_stmt(body, [&](const Stmt& stmt) {
    if (is_loop(stmt)) {
      reassigned.insert(assigned_variables(stmt.body));
    } else if (stmt.kind == StmtKind::Assign && !assigned.insert(stmt.variable)) {
      reassigned.insert(stmt.variable);
    }
  });
  return reassigned;
}

// Those of arrays that the loop may change, in order.
std::vector<Touch> list_touches(const Nest& nest, const Stmt& loop) {
  Polynomials polynomials;
  const VariableSet assigned = assigned_variables(loop.body);
  const VariableSet reassigned = find_reassigned(loop.body);
  std::vector<Touch> touches;
  const auto add = [&](const Variable& pointer, const Expr& index, bool is_store) {
    const int array = nest.array_of(pointer);
    if (array < 0 || nest.arrays[array].is_constant) {
      return;
    }
    Polynomial expanded = polynomials.expand(index);
    const std::optional<Polynomial> stride = polynomials.coefficient(expanded, loop.variable);
    const bool is_unit = stride == Polynomial{{{}, 1}} || stride == Polynomial{{{}, -1}};
    touches.push_back({array, std::move(expanded), is_store, !is_unit || mentions(index, assigned),
                       mentions(index, reassigned)});
  };
  for_each_stmt(loop.body, [&](const Stmt& stmt) {
    for_each_operand(stmt, [&](const Expr& operand) {
      for_each_node(operand, [&](const Expr& node) {
        if (node->op == Op::Load) {
          add(node->variable, node->operands[0], false);
        }
      });
    });
    if (stmt.kind == StmtKind::Store) {
      add(stmt.variable, stmt.index, true);
    }
  });
  return touches;
}

bool is_at_known_distance(const Touch& a, const Touch& b) {
  return a.array == b.array && !a.is_fickle && !b.is_fickle &&
         std::ranges::all_of(add_scaled(a.index, b.index, -1),
                             [](const auto& term) { return term.first.empty(); });
}

bool may_be_reordered(const Nest& nest, const Stmt& loop) {
  const std::vector<Touch> touches = list_touches(nest, loop);
  for (const Touch& moved : touches) {
    // gcc may see a row in indices that look unrelated here, such as 2 * i and (i << 1) + 1.
    const auto may_share_row = [&](const Touch& other) {
      return &other != &moved && other.array == moved.array && other.is_store == moved.is_store &&
             other.is_strided && (other.index != moved.index || moved.is_fickle);
    };
    // A store passes what follows it, and a load the stores before it.
    const auto is_passed = [&](const Touch& other) {
      return (moved.is_store ? &other > &moved : other.is_store && &other < &moved) &&
             nest.may_alias(nest.arrays[moved.array], nest.arrays[other.array]) &&
             !is_at_known_distance(moved, other);
    };
    if (moved.is_strided && std::ranges::any_of(touches, is_passed) &&
        std::ranges::any_of(touches, may_share_row)) {
      return true;
    }
  }
  return false;
}

}  // namespace

void protect_order_from_simd(const Nest& nest, Block& block) {
  edit_each_stmt(block, [&](Stmt& stmt) {
    if (stmt.hint == LoopHint::Simd && may_be_reordered(nest, stmt)) {
      stmt.hint = LoopHint::None;
    }
  });
}

}  // namespace pp::compiler
