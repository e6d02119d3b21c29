#include "analysis/forward.hpp"

#include <algorithm>
#include <set>

#include "analysis/polynomial.hpp"

namespace pp::compiler {
namespace {

class Forwarder {
 public:
  Forwarder(const Nest& nest, const Block& body, VariableSet counters)
      : nest_(nest), counters_(std::move(counters)), assigned_(assigned_variables(body)) {}

  using Known = std::set<int>;  // the elements whose variables are current

  Block forward(const Block& block, Known& known) {
    Block done;
    for (Stmt stmt : block) {
      if (stmt.value) {
        stmt.value = forward(stmt.value, false, known, done);
      }
      if (stmt.kind == StmtKind::If) {
        Known otherwise = known;
        stmt.body = forward(stmt.body, known);
        stmt.otherwise = forward(stmt.otherwise, otherwise);
        std::erase_if(known, [&](int element) { return !otherwise.contains(element); });
      } else if (stmt.kind == StmtKind::Store) {
        forget(stmt.variable, stmt.index, known);
        if (const int element = find(stmt.variable, stmt.index); element >= 0) {
          stmt.value = hold(element, stmt.value, known, done);
        }
      }
      done.push_back(std::move(stmt));
    }
    return done;
  }

  // Drops each store that a later one is sure to overwrite before anything loads it.
  Block without_dead_stores(const Block& body) {
    Block kept;
    Known overwritten;
    for (auto stmt = body.rbegin(); stmt != body.rend(); ++stmt) {
      const int element = stmt->kind == StmtKind::Store ? find(stmt->variable, stmt->index) : -1;
      if (element >= 0 && !overwritten.insert(element).second) {
        continue;
      }
      for_each_node(*stmt, [&](const Expr& node) {
        if (node->op == Op::Load) {
          forget(node->variable, node->operands[0], overwritten);
        }
      });
      kept.push_back(*stmt);
    }
    std::ranges::reverse(kept);
    return kept;
  }

 private:
  struct Element {
    Variable pointer;
    Polynomial index;
    Variable held;
  };

  const Array& array(const Variable& pointer) const {
    return nest_.arrays[nest_.array_of(pointer)];
  }

  // Negative for what is not worth holding, or has no one address throughout an iteration.
  int find(const Variable& pointer, const Expr& index) {
    if (array(pointer).is_constant || !mentions(index, counters_) || mentions(index, assigned_) ||
        has_load(index)) {
      return -1;
    }
    const Polynomial expanded = polynomials_.expand(index);
    const auto found = std::ranges::find_if(elements_, [&](const Element& element) {
      return element.pointer == pointer && element.index == expanded;
    });
    const auto number = static_cast<int>(found - elements_.begin());
    if (found == elements_.end()) {
      elements_.push_back({pointer, expanded, make_variable(pointer->name, pointer->type)});
    }
    return number;
  }

  // Removes the elements that this one may be.
  void forget(const Variable& pointer, const Expr& index, Known& known) {
    const Polynomial expanded = polynomials_.expand(index);
    std::erase_if(known, [&](int number) {
      const Element& element = elements_[number];
      const Polynomial distance = add_scaled(element.index, expanded, -1);
      const bool is_apart =
          element.pointer == pointer && distance.size() == 1 && distance.begin()->first.empty();
      return !is_apart && nest_.may_alias(array(pointer), array(element.pointer));
    });
  }

  Expr hold(int element, const Expr& value, Known& known, Block& before) const {
    before.push_back(assign(elements_[element].held, value));
    known.insert(element);
    return read(elements_[element].held);
  }

  // Indices keep their loads, by which analysis knows that they come from data.
  Expr forward(const Expr& expr, bool is_conditional, Known& known, Block& before) {
    if (expr->op == Op::Load) {
      const int element = find(expr->variable, expr->operands[0]);
      return known.contains(element)         ? read(elements_[element].held)
             : element < 0 || is_conditional ? expr
                                             : hold(element, expr, known, before);
    }
    std::vector<Expr> operands;
    for (const Expr& operand : expr->operands) {
      operands.push_back(forward(
          operand, is_conditional || (is_lazy(expr->op) && !operands.empty()), known, before));
    }
    return with_operands(expr, std::move(operands));
  }

  const Nest& nest_;
  VariableSet counters_;
  VariableSet assigned_;
  Polynomials polynomials_;
  std::vector<Element> elements_;
};

}  // namespace

void forward_elements(Nest& nest) {
  VariableSet counters;
  Block* body = &nest.body;
  for (; body->size() == 1 && body->front().kind == StmtKind::For; body = &body->front().body) {
    counters.insert(body->front().variable);
  }
  Forwarder forwarder(nest, *body, std::move(counters));
  Forwarder::Known known;
  *body = forwarder.without_dead_stores(forwarder.forward(*body, known));
}

}  // namespace pp::compiler
