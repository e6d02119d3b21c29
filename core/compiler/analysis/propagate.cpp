#include "analysis/propagate.hpp"

#include <utility>

#include "ir/build.hpp"

namespace pp::compiler {
namespace {

// Substitution can double an expression at each statement. This fits a clamped 3-D index.
constexpr int kMaxNodes = 200;

bool is_small(const Expr& expr) {
  int nodes = 0;
  return !any_node(expr, [&](const Expr&) { return ++nodes > kMaxNodes; });
}

// Flags become logic, which range analysis can read.
Expr merged(const Expr& condition, const Expr& if_true, const Expr& if_false) {
  if (same(if_true, if_false)) {
    return if_true;
  }
  if (if_true->type == Type::Bool && (is_constant(if_true) || is_constant(if_false))) {
    const bool on_true = is_constant(if_true);
    const Expr taken = on_true ? condition : negation(condition);
    const Expr& other = on_true ? if_false : if_true;
    return is_constant(on_true ? if_true : if_false, 1) ? binary(Op::Or, taken, other)
                                                        : both(negation(taken), other);
  }
  return select(condition, if_true, if_false);
}

class Propagator {
 public:
  explicit Propagator(const Propagation& options) : options_(options) {}

  void block(Block& body) {
    for (Stmt& stmt : body) {
      visit(stmt);
    }
  }

 private:
  void visit(Stmt& stmt) {
    const Expr original = stmt.value;
    if (stmt.kind == StmtKind::Atomic) {
      forget(assigned_variables(stmt));
    }
    rewrite_operands(stmt, [&](const Expr& operand) {
      return expand(operand, stmt.kind == StmtKind::If || operand != original);
    });
    if (stmt.kind == StmtKind::Assign) {
      const Expr value = expand(original, true);
      forget(assigned_variables(stmt));
      if (!stmt.variable->is_pointer && !mentions(value, stmt.variable)) {
        define(stmt.variable, value);
      }
    } else if (stmt.kind == StmtKind::If) {
      branch(stmt);
    } else if (is_loop(stmt)) {
      forget(assigned_variables(stmt));
      const Substitution before = known_;
      block(stmt.body);
      known_ = before;
    } else {
      block(stmt.body);
    }
  }

  void branch(Stmt& stmt) {
    const VariableSet assigned = assigned_variables(stmt);
    const Substitution before = known_;
    block(stmt.body);
    const Substitution if_true = std::exchange(known_, before);
    block(stmt.otherwise);
    const Substitution if_false = std::exchange(known_, before);
    forget(assigned);
    for (const Variable& variable : assigned) {
      if (if_true.contains(variable) && if_false.contains(variable)) {
        const Expr value = merged(stmt.value, if_true.at(variable), if_false.at(variable));
        if (!mentions(value, assigned)) {
          define(variable, value);
        }
      }
    }
  }

  // Loads are worth repeating only where analysis looks.
  Expr expand(const Expr& expr, bool with_loads) const {
    if (expr->op == Op::Read) {
      const auto found = known_.find(expr->variable);
      const bool usable = found != known_.end() && (with_loads || !has_load(found->second) ||
                                                    mentions(found->second, options_.followed));
      return usable ? found->second : expr;
    }
    std::vector<Expr> operands;
    for (const Expr& operand : expr->operands) {
      operands.push_back(expand(operand, with_loads || expr->op == Op::Load));
    }
    return with_operands(expr, std::move(operands));
  }

  void define(const Variable& variable, const Expr& value) {
    const bool is_wanted =
        is_integer(value->type) || is_constant(value) || mentions(value, options_.followed);
    if (!is_wanted || options_.followed.contains(variable) || !is_small(value)) {
      return;
    }
    const bool may_change = any_node(value, [&](const Expr& node) {
      return node->op == Op::Address ||
             (node->op == Op::Load && !options_.constant_arrays.contains(node->variable));
    });
    if (!may_change) {
      known_[variable] = value;
    }
  }

  void forget(const VariableSet& variables) {
    std::erase_if(known_, [&](const auto& entry) {
      return variables.contains(entry.first) || mentions(entry.second, variables);
    });
  }

  const Propagation& options_;
  Substitution known_;
};

}  // namespace

void propagate(Block& block, const Propagation& options) {
  Propagator(options).block(block);
}

}  // namespace pp::compiler
