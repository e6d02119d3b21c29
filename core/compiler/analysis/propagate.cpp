#include "analysis/propagate.hpp"

#include <utility>

#include "analysis/liveness.hpp"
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

// The definitions in force. No operation takes time for those that it leaves alone.
class Definitions {
 public:
  Expr find(const Variable& variable) const {
    const auto found = values_.find(variable);
    return found == values_.end() ? nullptr : found->second;
  }

  // One that `is_fragile` lasts only until the next store.
  void define(const Variable& variable, const Expr& value, bool is_fragile) {
    set(variable, value);
    if (is_fragile) {
      fragile_.emplace_back(variable, value);
    }
    for_each_node(value, [&](const Expr& node) {
      if (node->variable) {
        users_[node->variable].insert(variable);
      }
    });
  }

  // Drops the variable's definition, and those that read it or load from it.
  void forget(const Variable& variable) {
    set(variable, nullptr);
    for (const Variable& user : users_[variable]) {
      if (const Expr value = find(user); value && mentions(value, variable)) {
        set(user, nullptr);
      }
    }
  }

  void forget_fragile() {
    for (; forgotten_ < fragile_.size(); forgotten_++) {
      if (const auto& [variable, value] = fragile_[forgotten_]; find(variable) == value) {
        set(variable, nullptr);
      }
    }
  }

  struct Mark {
    size_t replaced;
    size_t fragile;
    size_t forgotten;
  };
  Mark mark() const { return {replaced_.size(), fragile_.size(), forgotten_}; }
  void return_to(const Mark& mark) {
    for (; replaced_.size() > mark.replaced; replaced_.pop_back()) {
      values_[replaced_.back().first] = replaced_.back().second;
    }
    fragile_.resize(mark.fragile);
    forgotten_ = mark.forgotten;
  }

 private:
  void set(const Variable& variable, const Expr& value) {
    replaced_.emplace_back(variable, std::exchange(values_[variable], value));
  }

  Substitution values_;
  std::unordered_map<Variable, VariableSet> users_;  // now or earlier
  std::vector<std::pair<Variable, Expr>> replaced_;
  std::vector<std::pair<Variable, Expr>> fragile_;
  size_t forgotten_ = 0;  // so many of those
};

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
    if (stmt.kind == StmtKind::Region || stmt.kind == StmtKind::Critical) {
      return block(stmt.body);
    }
    const Expr original = stmt.value;
    // A loop's end must not come to read what the loop assigns.
    if (stmt.kind == StmtKind::Atomic || stmt.kind == StmtKind::For) {
      forget_changes(stmt);
    }
    // The two x of `if (x > m) m = x` must stay alike.
    const bool is_examined =
        stmt.kind == StmtKind::If || (tests_followed_ && options_.followed.contains(stmt.variable));
    rewrite_operands(stmt, [&](const Expr& operand) {
      const Expr expanded = expand(operand, is_examined || operand != original);
      const bool is_update =
          options_.spells_out_terms &&
          (options_.followed.contains(stmt.variable) || mentions(expanded, options_.followed));
      return is_update ? spell_out(expanded) : expanded;
    });
    if (stmt.kind == StmtKind::Atomic && stmt.value && has_load(stmt.value)) {
      stmt.value = original;
    }
    if (stmt.kind == StmtKind::If) {
      return branch(stmt);
    }
    const Expr value = stmt.kind == StmtKind::Assign ? spell_out(expand(original, true)) : nullptr;
    if (stmt.kind != StmtKind::For) {
      forget_changes(stmt);
    }
    if (value && !mentions(value, stmt.variable)) {
      define(stmt.variable, value);
    }
    if (is_loop(stmt)) {
      VariableSet outside = std::exchange(carried_, exposed_variables(stmt.body));
      values_after(stmt.body, {});
      carried_ = std::move(outside);
    }
  }

  // Visits a block that may not run, and gives what it would leave in the variables.
  std::vector<Expr> values_after(Block& body, const VariableSet& variables) {
    const Definitions::Mark before = known_.mark();
    block(body);
    std::vector<Expr> values;
    for (const Variable& variable : variables) {
      values.push_back(known_.find(variable));
    }
    known_.return_to(before);
    return values;
  }

  void branch(Stmt& stmt) {
    const VariableSet assigned = assigned_variables(stmt);
    const Expr condition = spell_out(stmt.value);
    const bool outside = std::exchange(tests_followed_, mentions(stmt.value, options_.followed));
    const std::vector<Expr> if_true = values_after(stmt.body, assigned);
    const std::vector<Expr> if_false = values_after(stmt.otherwise, assigned);
    tests_followed_ = outside;
    size_t i = 0;
    std::vector<std::pair<Variable, Expr>> merges;
    for (const Variable& variable : assigned) {
      if (if_true[i] && if_false[i]) {
        merges.emplace_back(variable, merged(condition, if_true[i], if_false[i]));
      }
      i++;
    }
    const bool stores = forget_changes(stmt);
    for (const auto& [variable, value] : merges) {
      if (!mentions(value, assigned) && !(stores && loads_changing_array(value))) {
        define(variable, value);
      }
    }
  }

  // Loads are worth repeating only where analysis looks.
  Expr expand(const Expr& expr, bool with_loads) const {
    if (expr->op == Op::Read) {
      const Expr value = known_.find(expr->variable);
      if (!value) {
        return expr;
      }
      const bool is_plain =
          is_integer(value->type) && (with_loads ? !loads_changing_array(value) : !has_load(value));
      return is_plain || is_constant(value) || mentions(value, options_.followed) ? value : expr;
    }
    std::vector<Expr> operands;
    for (const Expr& operand : expr->operands) {
      operands.push_back(expand(operand, with_loads || expr->op == Op::Load));
    }
    return with_operands(expr, std::move(operands));
  }

  // A definition reads only what was defined before it, so this ends.
  Expr spell_out(Expr expr) const {
    while (options_.spells_out_terms) {
      const Expr next = rewrite(expr, [&](const Expr& node) {
        const Expr value = node->op == Op::Read ? known_.find(node->variable) : nullptr;
        return value ? value : node;
      });
      if (next == expr || !is_small(next)) {
        break;
      }
      expr = next;
    }
    return expr;
  }

  bool loads_changing_array(const Expr& expr) const {
    return any_node(expr, [&](const Expr& node) {
      return node->op == Op::Load && !options_.constant_arrays.contains(node->variable);
    });
  }

  // Even a value that is not substituted may be one side of a choice that is.
  void define(const Variable& variable, const Expr& value) {
    if (options_.followed.contains(variable) || carried_.contains(variable) || !is_small(value) ||
        any_node(value, [](const Expr& node) { return node->op == Op::Address; })) {
      return;
    }
    known_.define(variable, value, loads_changing_array(value));
  }

  // Gives whether the statement stores anything. Any array may overlap the one it stores into.
  bool forget_changes(const Stmt& stmt) {
    const bool stores = any_stmt(stmt, writes_memory);
    if (stores) {
      known_.forget_fragile();
    }
    for (const Variable& variable : assigned_variables(stmt)) {
      known_.forget(variable);
    }
    return stores;
  }

  const Propagation& options_;
  Definitions known_;
  // By the innermost loop. Each update of a reduction must go on reading the variable itself.
  VariableSet carried_;
  bool tests_followed_ = false;  // the innermost `if` does
};

}  // namespace

void propagate(Block& block, const Propagation& options) {
  Propagator(options).block(block);
}

}  // namespace pp::compiler
